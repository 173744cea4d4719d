// Reading a file that the user chose.

/**
 * A copy in memory. A browser will not read a file that has changed since it was chosen, and as a
 * request's body that would look like a server that is down.
 */
export async function contentOf(file) {
  try {
    return new Blob([await file.arrayBuffer()]);
  } catch {
    throw new Error(`${file.name} has changed or gone since you chose it. Choose it again.`);
  }
}
