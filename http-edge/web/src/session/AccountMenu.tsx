import { useLogout } from '@roster/clients/active/query';
import type { Me } from '@roster/clients/active/query.schemas';
import { useLocation } from 'wouter';

import { hasStatus } from '../answers.ts';
import { Avatar } from '../ui/Avatar.tsx';
import { Icon } from '../ui/Icon.tsx';
import { Note } from '../ui/Note.tsx';
import { nameOf } from '../wording.ts';
import { sessionCache } from './caches.ts';

export function AccountMenu({ me }: { me: Me }) {
  const [, navigate] = useLocation();
  const logout = useLogout({
    mutation: {
      async onSettled(_, error) {
        // A 401 means that the session had already ended.
        if (!error || hasStatus(error, 401)) {
          await sessionCache.resetQueries();
          navigate('/');
        }
      },
    },
  });

  return (
    <>
      <button type="button" className="account" popoverTarget="account-menu">
        <Avatar party={me} />
        <span className="visually-hidden">Account:</span> <bdi>{nameOf(me)}</bdi>
        <Icon name="down" />
      </button>
      <div id="account-menu" className="card menu" popover="auto">
        <p className="muted small">
          Your Party id <code>{me.party_id}</code>
        </p>
        <button type="button" onClick={() => logout.mutate({})}>
          Sign out
        </button>
        <button type="button" onClick={() => logout.mutate({ params: { everywhere: true } })}>
          Sign out on all devices
        </button>
        {logout.isError && (
          <Note tone="danger" title="Signing out did not finish">
            Please try again in a moment.
          </Note>
        )}
      </div>
    </>
  );
}
