import { useGetProjectMembers } from '@roster/clients/active/query';
import type { ProjectMember } from '@roster/clients/active/query.schemas';
import { GetProjectMembersResponse } from '@roster/clients/active/zod';
import { useState } from 'react';

import { checked } from '../answers.ts';
import { Answer } from '../ui/Answer.tsx';
import { Avatar } from '../ui/Avatar.tsx';
import { Icon } from '../ui/Icon.tsx';
import { Empty, Note } from '../ui/Note.tsx';
import { Roles } from '../ui/Roles.tsx';
import { Section } from '../ui/Section.tsx';
import { alphabetically, count, hasName, nameOf, roleNames } from '../wording.ts';

const selectMembers = checked(GetProjectMembersResponse);

/** A list up to this long is taken in at a glance, and gets no filter. */
const shortList = 7;

export function Members({ projectId, partyId }: { projectId: string; partyId: string }) {
  const query = useGetProjectMembers(projectId, { query: { select: selectMembers } });
  return (
    <Section title="Members" total={query.isSuccess ? query.data.items.length : undefined}>
      <Answer what="the members" query={query}>
        {({ items, membership_complete: complete, pending_member_count: pending }) => (
          <>
            {!complete && (
              <Note tone="caution" title="Membership is incomplete">
                {count(pending, 'membership')} cannot be shown yet. Usually the person has not signed in here, or holds
                a role that Roster does not support.
              </Note>
            )}
            {items.length > 0 && <MemberList members={items} partyId={partyId} />}
            {items.length === 0 && complete && (
              <Empty icon="person" title="No members">
                Nobody belongs to this Project.
              </Empty>
            )}
          </>
        )}
      </Answer>
    </Section>
  );
}

function MemberList({ members, partyId }: { members: ProjectMember[]; partyId: string }) {
  const [filter, setFilter] = useState('');
  const shown = members.filter((member) => matches(member, filter)).toSorted(namedFirst);

  return (
    <>
      {(members.length > shortList || filter) && (
        <div className="filter">
          <Icon name="search" />
          <input
            type="search"
            aria-label="Filter members"
            placeholder="Filter by name, role or id"
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
          <output className="muted small">{filter && `${shown.length} of ${members.length}`}</output>
        </div>
      )}
      {shown.length === 0 ? (
        <Empty icon="search" title="Nobody matches this filter">
          Try fewer letters, or a role.
        </Empty>
      ) : (
        <ul className="rows">
          {shown.map((member) => (
            <li key={member.party_id}>
              <Avatar party={member} />
              <span className="grow">
                <span className="name">
                  <bdi>{nameOf(member)}</bdi> {member.party_id === partyId && <span className="you">(you)</span>}
                </span>
                {!hasName(member) && <span className="muted small">Name not available</span>}
              </span>
              <Roles roles={member.roles} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function namedFirst(a: ProjectMember, b: ProjectMember): number {
  return Number(hasName(b)) - Number(hasName(a)) || alphabetically(nameOf(a), nameOf(b));
}

/** A shorter word, such as "ada" or "25", would begin some ids by chance. */
const shortestIdPrefix = 4;

/** Every word must occur in the name or a role, or begin the id. */
function matches(member: ProjectMember, filter: string): boolean {
  const text = fold([nameOf(member), ...member.roles.map((role) => roleNames[role])].join(' '));
  return fold(filter)
    .split(/\s+/)
    .every((word) => text.includes(word) || (word.length >= shortestIdPrefix && member.party_id.startsWith(word)));
}

/** Drops case and accents, so that "zoe" finds "Zoë". */
function fold(text: string): string {
  return text.normalize('NFKD').replaceAll(/\p{M}/gu, '').toLowerCase();
}
