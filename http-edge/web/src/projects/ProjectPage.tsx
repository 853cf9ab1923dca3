import { useGetProject } from '@roster/clients/active/query';
import { GetProjectResponse } from '@roster/clients/active/zod';
import { Link } from 'wouter';

import { checked, useRefused } from '../answers.ts';
import { Answer } from '../ui/Answer.tsx';
import { Icon } from '../ui/Icon.tsx';
import { PageTitle } from '../ui/PageTitle.tsx';
import { Section } from '../ui/Section.tsx';
import { Access } from './Access.tsx';
import { Invitations } from './Invitations.tsx';
import { Members } from './Members.tsx';
import { RefreshButton } from './RefreshButton.tsx';

const selectProject = checked(GetProjectResponse);

export function ProjectPage({ projectId, partyId }: { projectId: string; partyId: string }) {
  const project = useGetProject(projectId, { query: { select: selectProject } });
  // The only thing here that can be malformed is the id in the address.
  const unavailable = useRefused(project, 400, 404);
  if (unavailable) {
    return <ProjectUnavailable />;
  }
  const current = project.isSuccess ? project.data : undefined;

  return (
    <>
      <Link href="/" className="back">
        <Icon name="back" />
        All Projects
      </Link>
      <div className="page-heading">
        <div>
          <PageTitle>{current?.name ?? 'Project'}</PageTitle>
          <p className="muted small">
            <code>{projectId}</code>
          </p>
        </div>
        <RefreshButton />
      </div>
      <div className="columns">
        <Members projectId={projectId} partyId={partyId} />
        <div className="stack">
          {current?.capabilities.includes('project.access.manage') && <Invitations projectId={projectId} />}
          <Section title="Your access">
            <Answer what="your access" query={project}>
              {(data) => <Access project={data} />}
            </Answer>
          </Section>
        </div>
      </div>
    </>
  );
}

/** Reads the same whether the Project is unknown or closed to this Party. */
export function ProjectUnavailable() {
  return (
    <div className="card panel">
      <Icon name="lock" framed />
      <PageTitle>Project unavailable</PageTitle>
      <p className="muted">Check the link, or ask the person who sent it.</p>
      <Link href="/" className="button primary">
        Go to your Projects
      </Link>
    </div>
  );
}
