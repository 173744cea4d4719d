// Reading a file that the user chose, for a request to the server.

const MAX_BYTES = 256 * 1024;

/**
 * A copy in memory. A browser will not read a file that has changed since it was chosen, and as a
 * request's body that would look like a server that is down. `advice` is for one that is too large.
 */
export async function contentOf(file, advice) {
  if (file.size > MAX_BYTES) {
    throw new Error(`That is over the limit of ${MAX_BYTES / 1024} KiB. ${advice}`);
  }
  try {
    return new Blob([await file.arrayBuffer()]);
  } catch {
    throw new Error(`${file.name} has changed or gone since you chose it. Choose it again.`);
  }
}
