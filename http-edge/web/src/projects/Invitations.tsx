import { useListProjectInvitations } from '@roster/clients/active/query';
import type { ProjectInvitation } from '@roster/clients/active/query.schemas';
import { ListProjectInvitationsResponse } from '@roster/clients/active/zod';

import { checked } from '../answers.ts';
import { Answer } from '../ui/Answer.tsx';
import { Empty } from '../ui/Note.tsx';
import { Roles } from '../ui/Roles.tsx';
import { Section } from '../ui/Section.tsx';
import { localTime } from '../wording.ts';

const selectInvitations = checked(ListProjectInvitationsResponse);

/** Each read costs provider requests, so switching between windows repeats it no more often than this. */
const staleTime = 30_000;

export function Invitations({ projectId }: { projectId: string }) {
  const query = useListProjectInvitations(projectId, { query: { select: selectInvitations, staleTime } });
  return (
    <Section title="Invitations" total={query.isSuccess ? query.data.items.length : undefined}>
      <Answer what="the invitations" query={query}>
        {({ items, read_at: readAt }) => (
          <>
            {items.length === 0 ? (
              <Empty icon="mail" title="No pending invitations">
                Nobody is waiting to join.
              </Empty>
            ) : (
              <ul className="rows">
                {items.map((invitation) => (
                  <InvitationRow key={invitation.invitation_id} invitation={invitation} />
                ))}
              </ul>
            )}
            <footer className="muted small">
              Only administrators see this. Read <time dateTime={readAt}>{localTime(readAt)}</time>.
            </footer>
          </>
        )}
      </Answer>
    </Section>
  );
}

function InvitationRow({ invitation }: { invitation: ProjectInvitation }) {
  return (
    <li className="invitation">
      <bdi className="name">{invitation.recipient_email}</bdi>
      <span className="muted small">
        Expires <time dateTime={invitation.expires_at}>{localTime(invitation.expires_at)}</time>
      </span>
      <Roles roles={invitation.roles} />
    </li>
  );
}
