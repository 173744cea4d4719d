export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The server words its messages as clauses, for the command line. */
export const sentence = (text) => capital(text) + (/[.?!]$/.test(text) ? "" : ".");

export const cellName = ({ row, column }) => `row ${row}, column ${column}`;

export const counters = ({ round, moves }) =>
  round ? `round ${round}, move ${moves}` : "not started";

export const shortHex = (hex) => `${hex.slice(0, 8)}…${hex.slice(-4)}`;
