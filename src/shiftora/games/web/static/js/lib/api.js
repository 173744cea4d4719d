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

function problemOf({ status, headers }, text) {
  if (headers.get("Content-Type") !== "application/problem+json") {
    return new Problem(status, `The server failed with status ${status}; its log has the cause.`);
  }
  const facts = JSON.parse(text);
  return new Problem(status, sentence(facts.detail), facts);
}

/** Resolves to `{answer, etag}`. Given an `etag`, a write is refused if it is out of date. */
export async function request(method, path, body, etag) {
  const raw = body instanceof Blob;
  const headers = {
    ...(body && { "Content-Type": raw ? "application/octet-stream" : "application/json" }),
    ...(etag && { "If-Match": etag }),
  };
  let response;
  let text;
  try {
    response = await fetch(path, { method, headers, body: raw ? body : JSON.stringify(body) });
    text = await response.text();
  } catch {
    wasSilent = true;
    throw new Problem(0, NO_ANSWER);
  }
  if (wasSilent) {
    wasSilent = false;
    serverBack.emit();
  }
  if (!response.ok) throw problemOf(response, text);
  return { answer: text ? JSON.parse(text) : null, etag: response.headers.get("ETag") };
}

export const get = async (path) => (await request("GET", path)).answer;
export const post = async (path, body) => (await request("POST", path, body)).answer;
