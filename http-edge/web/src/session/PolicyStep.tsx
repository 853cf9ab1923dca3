import { useAcceptPolicy } from '@roster/clients/active/query';
import type { Policy } from '@roster/clients/active/query.schemas';

import { hasStatus } from '../answers.ts';
import { Icon } from '../ui/Icon.tsx';
import { Note } from '../ui/Note.tsx';
import { PageTitle } from '../ui/PageTitle.tsx';
import { recheckSession } from './caches.ts';

export function PolicyStep({ policy }: { policy: Policy }) {
  const accept = useAcceptPolicy({ mutation: { onSettled: recheckSession } });
  return (
    <div className="card panel">
      <Icon name="document" framed />
      <PageTitle>Acceptable-use policy</PageTitle>
      <p className="muted">
        To see your Projects, please read and accept the policy. You will be asked again only when it changes.
      </p>
      {isWebAddress(policy.url) && (
        <a href={policy.url} target="_blank" rel="noreferrer">
          Read the policy (opens in a new tab)
        </a>
      )}
      {accept.isError && (
        <Note tone="danger" title="Your acceptance was not recorded">
          {hasStatus(accept.error, 409)
            ? 'The policy has just changed. Please read the new version.'
            : 'Please try again in a moment.'}
        </Note>
      )}
      <button
        type="button"
        className="button primary"
        disabled={accept.isPending}
        onClick={() => accept.mutate({ data: { version: policy.version } })}
      >
        Accept and continue
      </button>
      <p className="muted small">Version {policy.version}</p>
    </div>
  );
}

function isWebAddress(url: string): boolean {
  return /^(https?:\/\/|\/)/i.test(url);
}
