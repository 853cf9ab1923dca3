// When answers are kept, read again and dropped. Nothing here polls.

import { focusManager, QueryCache, QueryClient, type DefaultOptions } from '@tanstack/react-query';

import { hasStatus } from '../answers.ts';

const defaultOptions: DefaultOptions = {
  // An answer is dropped as it leaves the screen, so a page never opens on what was allowed earlier.
  queries: { gcTime: 0, retry: false, networkMode: 'always' },
  mutations: { networkMode: 'always' },
};

/** Holds who is signed in, and nothing else. */
export const sessionCache = new QueryClient({ defaultOptions });

/** Asks again who is signed in: another window shares the cookie and may have changed it. */
export function recheckSession(): Promise<void> {
  return sessionCache.invalidateQueries();
}

/** Makes the cache for one Party's Project reads. */
export function newPartyCache(): QueryClient {
  const cache: QueryClient = new QueryClient({
    defaultOptions,
    queryCache: new QueryCache({
      onError(error) {
        if (hasStatus(error, 401)) {
          void recheckSession();
        }
        // Access may have changed, so ask again for whatever is still shown. Reads that have failed
        // are left alone, or two refusals would keep each other going.
        if (hasStatus(error, 404)) {
          void cache.invalidateQueries({ predicate: (query) => query.state.status === 'success' });
        }
      },
    }),
  });
  return cache;
}

// By default only a tab that was hidden counts; a window beside another never is.
focusManager.setEventListener((onFocus) => {
  const listeners = new AbortController();
  for (const event of ['visibilitychange', 'focus']) {
    window.addEventListener(event, () => onFocus(), { signal: listeners.signal });
  }
  return () => listeners.abort();
});
