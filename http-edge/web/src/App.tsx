import { useGetMe } from '@roster/clients/active/query';
import type { Me } from '@roster/clients/active/query.schemas';
import { GetMeResponse } from '@roster/clients/active/zod';
import { QueryClientProvider } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { Route, Switch, useLocation } from 'wouter';

import { checked, useRefused } from './answers.ts';
import { ProjectListPage } from './projects/ProjectListPage.tsx';
import { ProjectPage, ProjectUnavailable } from './projects/ProjectPage.tsx';
import { AccountMenu } from './session/AccountMenu.tsx';
import { newPartyCache, recheckSession } from './session/caches.ts';
import { PolicyStep } from './session/PolicyStep.tsx';
import { SignIn } from './session/SignIn.tsx';
import { Failure, Loading } from './ui/Answer.tsx';
import { PageTitle } from './ui/PageTitle.tsx';
import { Shell } from './ui/Shell.tsx';

const selectMe = checked(GetMeResponse);

export function App() {
  const me = useGetMe({ query: { select: selectMe } });
  const signedOut = useRefused(me, 401);

  if (me.isSuccess) {
    const party = me.data;
    return (
      <Shell key={party.party_id} account={<AccountMenu me={party} />}>
        {party.policy.accepted ? <Projects me={party} /> : <PolicyStep policy={party.policy} />}
      </Shell>
    );
  }
  if (signedOut) {
    return (
      <Shell>
        <SignIn />
      </Shell>
    );
  }
  return (
    <Shell>
      <div className="card panel">
        <PageTitle>Roster</PageTitle>
        {me.isError && !me.isFetching ? (
          <Failure what="your account" error={me.error} retry={me.refetch} />
        ) : (
          <Loading what="your account" />
        )}
      </div>
    </Shell>
  );
}

/** Owns the Party's cache, which therefore goes when the Party signs out or another takes its place. */
function Projects({ me }: { me: Me }) {
  const [cache] = useState(newPartyCache);
  useSessionCheckOnNavigation();
  return (
    <QueryClientProvider client={cache}>
      <Switch>
        <Route path="/" component={ProjectListPage} />
        <Route path="/projects/:id">
          {({ id }) => <ProjectPage key={id} projectId={id.toLowerCase()} partyId={me.party_id} />}
        </Route>
        <Route component={ProjectUnavailable} />
      </Switch>
    </QueryClientProvider>
  );
}

function useSessionCheckOnNavigation() {
  const [location] = useLocation();
  const checkedAt = useRef(location);
  useEffect(() => {
    if (checkedAt.current !== location) {
      checkedAt.current = location;
      void recheckSession();
    }
  }, [location]);
}
