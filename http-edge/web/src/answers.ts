// Reading the edge's answers.

import { HTTPError } from '@roster/clients/http';

/** Makes a query's `select` that fails on a reply outside the contract: absent is never null, false or 0. */
export function checked<Data>(schema: { parse(value: unknown): Data }) {
  return (response: { data: unknown }): Data => schema.parse(response.data);
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof HTTPError && statuses.includes(error.status);
}
