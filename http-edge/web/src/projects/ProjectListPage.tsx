import { useListMyProjectsInfinite } from '@roster/clients/active/query';
import type { ProjectSummary } from '@roster/clients/active/query.schemas';
import { ListMyProjectsResponse } from '@roster/clients/active/zod';
import { Link } from 'wouter';

import { checked } from '../answers.ts';
import { Failure, Loading } from '../ui/Answer.tsx';
import { Icon } from '../ui/Icon.tsx';
import { Empty } from '../ui/Note.tsx';
import { PageTitle } from '../ui/PageTitle.tsx';
import { Roles } from '../ui/Roles.tsx';
import { alphabetically } from '../wording.ts';
import { RefreshButton } from './RefreshButton.tsx';

const selectPage = checked(ListMyProjectsResponse);

function selectProjects({ pages }: { pages: { data: unknown }[] }): ProjectSummary[] {
  return pages.flatMap((page) => selectPage(page).items).toSorted((a, b) => alphabetically(a.name, b.name));
}

export function ProjectListPage() {
  return (
    <>
      <div className="page-heading">
        <div>
          <PageTitle>Your Projects</PageTitle>
          <p className="muted">Choose one to see who belongs to it.</p>
        </div>
        <RefreshButton />
      </div>
      <ProjectList />
    </>
  );
}

function ProjectList() {
  const list = useListMyProjectsInfinite(
    { limit: 100 },
    { query: { select: selectProjects, getNextPageParam: (page) => page.data.next_cursor } },
  );
  // A later page's failure takes nothing away from the pages before it.
  const projects = list.isSuccess || list.isFetchNextPageError ? list.data : undefined;

  function remainder() {
    if (list.isPending || list.isFetchingNextPage || (list.isError && list.isFetching)) {
      return <Loading what="your Projects" />;
    }
    if (list.isError) {
      return list.isFetchNextPageError ? (
        <Failure what="more Projects" error={list.error} retry={list.fetchNextPage} />
      ) : (
        <Failure what="your Projects" error={list.error} retry={list.refetch} />
      );
    }
    if (list.hasNextPage) {
      return (
        <button type="button" className="button more" onClick={() => void list.fetchNextPage()}>
          Show more Projects
        </button>
      );
    }
    return (
      list.data.length === 0 && (
        <div className="card">
          <Empty icon="folder" title="No Projects yet">
            A Project appears here once its administrator adds you. After a first sign-in this can take a few seconds.
          </Empty>
        </div>
      )
    );
  }

  return (
    <div className="stack">
      {projects && projects.length > 0 && (
        <ul className="project-grid" aria-label="Projects">
          {projects.map((project) => (
            <ProjectCard key={project.project_id} project={project} />
          ))}
        </ul>
      )}
      {remainder()}
    </div>
  );
}

function ProjectCard({ project }: { project: ProjectSummary }) {
  return (
    <li>
      <Link href={`/projects/${project.project_id}`} className="card project-card">
        <Icon name="folder" framed />
        <span className="grow">
          <bdi className="name">{project.name}</bdi>
          <Roles roles={project.roles} />
        </span>
        <Icon name="forward" />
      </Link>
    </li>
  );
}
