import type { Capability, Project } from '@roster/clients/active/query.schemas';

import { Roles } from '../ui/Roles.tsx';

const areas = { project: 'Project', run: 'Runs', workload: 'Workloads', pipeline: 'Pipelines' };

/** The Party's roles, and its capabilities by area. */
export function Access({ project }: { project: Project }) {
  return (
    <dl className="facts">
      <div>
        <dt>Role</dt>
        <dd>
          <Roles roles={project.roles} />
        </dd>
      </div>
      {Object.entries(areas).map(([area, label]) => (
        <div key={area}>
          <dt>{label}</dt>
          <dd className="sentence">{actionsIn(area, project.capabilities).join(', ') || 'none'}</dd>
        </div>
      ))}
    </dl>
  );
}

/** "project.access.manage" reads "manage access". */
function actionsIn(area: string, capabilities: Capability[]): string[] {
  return capabilities
    .filter((capability) => capability.startsWith(`${area}.`))
    .map((capability) => capability.split('.').slice(1).toReversed().join(' '));
}
