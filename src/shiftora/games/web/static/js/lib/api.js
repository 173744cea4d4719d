// Requests to this page's own server. A failure is an Error whose message a person can read.

import { signal } from "./flow.js";
import { sentence } from "./words.js";

export const NO_ANSWER = "The server did not answer. Check that shiftora serve is still running.";

/** The first answer after a request that got none. */
export const serverBack = signal();

let wasSilent = false;

export class Problem extends Error {
  /** `status` is 0 if no answer came, so that the request may or may not have been carried out. */
  constructor(status, message, facts = {}) {
    super(message);
    this.status = status;
    this.facts = facts;
  }
}

/** Resolves to `{answer, etag}`. Given an `etag`, a write is refused if it is out of date. */
export async function request(method, path, body, etag) {
  const raw = body instanceof Blob;
  const headers = {
    ...(body && { "Content-Type": raw ? "application/octet-stream" : "application/json" }),
    ...(etag && { "If-Match": etag }),
  };
  let response;
  let answer;
  try {
    response = await fetch(path, { method, headers, body: raw ? body : JSON.stringify(body) });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    wasSilent = true;
    throw new Problem(0, NO_ANSWER);
  }
  if (wasSilent) {
    wasSilent = false;
    serverBack.emit();
  }
  if (!response.ok) throw new Problem(response.status, sentence(answer.detail), answer);
  return { answer, etag: response.headers.get("ETag") };
}

export const get = async (path) => (await request("GET", path)).answer;
export const post = async (path, body) => (await request("POST", path, body)).answer;
