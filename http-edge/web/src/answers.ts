// Reading the edge's answers.

import { HTTPError } from '@roster/clients/http';
import { useState } from 'react';

/** Makes a query's `select` that fails on a reply outside the contract: absent is never null, false or 0. */
export function checked<Data>(schema: { parse(value: unknown): Data }) {
  return (response: { data: unknown }): Data => schema.parse(response.data);
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof HTTPError && statuses.includes(error.status);
}

/**
 * Whether a query's last finished read ended in one of these statuses. React Query forgets an error as soon as
 * it reads again, which would take a link from under the very click that brought the window to the front.
 */
export function useRefused(query: { error: unknown; isFetching: boolean }, ...statuses: number[]): boolean {
  const [before, setBefore] = useState(false);
  const refused = query.isFetching ? before : hasStatus(query.error, ...statuses);
  if (refused !== before) {
    setBefore(refused);
  }
  return refused;
}
