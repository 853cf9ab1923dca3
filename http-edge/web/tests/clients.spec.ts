import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';

import { expect } from '@playwright/test';
import * as activeFetch from '@roster/clients/active/fetch';
import * as activeQuery from '@roster/clients/active/query';
import { getRosterMock } from '@roster/clients/active/query.msw';
import { GetProjectMembersResponse, ListProjectInvitationsResponse } from '@roster/clients/active/zod';
import { configure, HTTPError } from '@roster/clients/http';
import * as previewFetch from '@roster/clients/preview/fetch';
import * as previewQuery from '@roster/clients/preview/query';
import { getRosterMembersAndInvitationsMock } from '@roster/clients/preview/query.msw';
import { QueryClient } from '@tanstack/react-query';
import { getResponse } from 'msw';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';

import { test } from './support/test.ts';

test.beforeEach(async ({ context, suite, glacier: _signedIn }) => {
  const cookie = (await context.cookies()).map(({ name, value }) => `${name}=${value}`).join('; ');
  configure({
    baseUrl: `${suite.edgeUrl}/`,
    fetch(url, init) {
      const headers = new Headers(init.headers);
      headers.set('Cookie', cookie);
      headers.set('Origin', suite.edgeUrl);
      return fetch(url, { ...init, headers });
    },
  });
});

for (const [name, client] of Object.entries({ activeFetch, activeQuery, previewFetch, previewQuery })) {
  test(`${name} reads the edge, and rejects with the status`, async ({ glacier }) => {
    const members = await client.getProjectMembers(glacier);
    expect(members.data.items.map((item) => item.asserted_name)).toContain('Bob Okafor');
    expect(members.headers.get('Cache-Control')).toBe('private, no-store');
    const invitations = await client.listProjectInvitations(glacier);
    expect(invitations.data.items.map((item) => item.recipient_email)).toContain('ingrid.holm@example.invalid');

    for (const read of [client.getProjectMembers, client.listProjectInvitations]) {
      await expect(read(randomUUID())).rejects.toBeInstanceOf(HTTPError);
      await expect(read(randomUUID())).rejects.toMatchObject({ status: 404, problem: { code: 'not_found' } });
      await expect(read('what?')).rejects.toMatchObject({ status: 400, code: 'invalid_argument' });
      await expect(read(glacier, { fetch })).rejects.toMatchObject({ status: 401, code: 'unauthenticated' });
    }
  });
}

for (const [name, client] of Object.entries({ activeQuery, previewQuery })) {
  test(`${name}'s options, keys and hooks share one cache`, async ({ glacier }) => {
    const cache = new QueryClient();
    const members = await cache.fetchQuery(client.getGetProjectMembersQueryOptions(glacier));
    await cache.fetchQuery(client.getListProjectInvitationsQueryOptions(glacier));
    expect(cache.getQueryData(client.getGetProjectMembersQueryKey(glacier))).toEqual(members);

    const { useGetProjectMembers, useListProjectInvitations } = client;
    function Counts() {
      const reads = [useGetProjectMembers(glacier, {}, cache), useListProjectInvitations(glacier, {}, cache)];
      return reads.map((read) => read.data?.data.items.length).join(' and ');
    }
    expect(renderToStaticMarkup(createElement(Counts))).toBe('3 and 2');
  });
}

test('the fetch client covers the session and the Project list', async ({ glacier }) => {
  const { policy } = (await activeFetch.getMe()).data;
  expect((await activeFetch.acceptPolicy({ version: policy.version })).status).toBe(204);
  await expect(activeFetch.acceptPolicy({ version: 'older' })).rejects.toMatchObject({ status: 409 });

  const first = (await activeFetch.listMyProjects({ limit: 2 })).data;
  const last = (await activeFetch.listMyProjects({ limit: 2, cursor: first.next_cursor! })).data;
  expect([first.items.length, last.items.length, last.next_cursor]).toEqual([2, 1, null]);
  expect((await activeFetch.getProject(glacier)).data.capabilities).toContain('project.access.manage');

  await activeFetch.logout();
  await expect(activeFetch.getMe()).rejects.toMatchObject({ status: 401 });
});

test("a proxy's error page is an HTTPError with no problem", async ({ glacier }) => {
  const read = previewFetch.getProjectMembers(glacier, { fetch: async () => new Response('<h1>', { status: 502 }) });
  await expect(read).rejects.toMatchObject({ name: 'HTTPError', status: 502, problem: undefined });
});

test('the mocks give answers that fit the contract', async ({ glacier }) => {
  for (const handlers of [getRosterMock(), getRosterMembersAndInvitationsMock()]) {
    configure({
      baseUrl: 'http://mock.invalid',
      fetch: async (url) => (await getResponse(handlers, new Request(url)))!,
    });
    const members = GetProjectMembersResponse.parse((await previewQuery.getProjectMembers(glacier)).data);
    expect(members.membership_complete).toBe(members.pending_member_count === 0);
    const invitations = ListProjectInvitationsResponse.parse((await previewQuery.listProjectInvitations(glacier)).data);
    expect(Date.parse(invitations.items[0]!.expires_at)).toBeGreaterThan(Date.parse(invitations.read_at));
  }
});

test('the fetch clients import nothing but the transport, which imports nothing', async () => {
  const expected = { 'active/fetch': ['../http.ts'], 'preview/fetch': ['../http.ts'], http: [] };
  for (const [file, imports] of Object.entries(expected)) {
    const source = await readFile(new URL(`../../../contracts/clients/${file}.ts`, import.meta.url), 'utf8');
    expect(source.match(/(?<=from ')[^']+(?=';)/g) ?? []).toEqual(imports);
  }
});
