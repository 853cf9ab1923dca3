import type { Role } from '@roster/clients/active/query.schemas';

import { roleNames } from '../wording.ts';

export function Roles({ roles }: { roles: Role[] }) {
  return (
    <span className="roles">
      {roles.map((role) => (
        <span key={role} className="badge" data-role={role}>
          {roleNames[role]}
        </span>
      ))}
    </span>
  );
}
