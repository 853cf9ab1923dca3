import { HTTPError } from '@roster/clients/http';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';

import { hasStatus } from '../answers.ts';
import { SignInLink } from '../session/SignIn.tsx';
import { Note } from './Note.tsx';

interface AnswerProps<Data> {
  /** What is being read, as it fits into "Could not load …". */
  what: string;
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}

/** Shows a read's data only while its latest attempt stands. After a failure, earlier data is not shown. */
export function Answer<Data>({ what, query, children }: AnswerProps<Data>) {
  if (query.isSuccess) {
    return children(query.data);
  }
  if (query.isError && !query.isFetching) {
    return <Failure what={what} error={query.error} retry={query.refetch} />;
  }
  return <Loading what={what} />;
}

export function Loading({ what }: { what: string }) {
  return (
    <output className="loading">
      <span className="visually-hidden">Loading {what}…</span>
      <span className="skeleton" />
      <span className="skeleton" />
      <span className="skeleton" />
    </output>
  );
}

export function Failure({ what, error, retry }: { what: string; error: Error; retry: () => unknown }) {
  const title = `Could not load ${what}`;
  if (hasStatus(error, 404)) {
    return (
      <Note tone="danger" title={title}>
        This is unavailable. If you expected to see it, ask a Project administrator.
      </Note>
    );
  }
  if (hasStatus(error, 401)) {
    return (
      <Note tone="danger" title={title} action={<SignInLink>Sign in again</SignInLink>}>
        Your session is no longer valid.
      </Note>
    );
  }
  const retryButton = (
    <button type="button" className="button" onClick={() => retry()}>
      Try again
    </button>
  );
  return (
    <Note tone="danger" title={title} action={retryButton}>
      {cause(error)}
    </Note>
  );
}

function cause(error: Error): string {
  // This is how fetch reports a network failure.
  if (error instanceof TypeError) {
    return 'Roster could not be reached. Check your connection.';
  }
  if (!(error instanceof HTTPError)) {
    return 'Roster’s answer was incomplete, so none of it is shown.';
  }
  switch (error.code) {
    case 'stale_authority':
      return 'Roster cannot confirm current membership just now. This usually passes in a moment.';
    case 'rate_limited':
      return 'This was asked for too often. Please wait a moment.';
    default:
      return 'Roster, or a service that it relies on, is not answering just now.';
  }
}
