// People and Projects for one test, made through provider-stub and real sign-ins.

import { randomUUID } from 'node:crypto';

import { expect, type APIRequestContext } from '@playwright/test';
import { GetMeResponse, ListMyProjectsResponse } from '@roster/clients/active/zod';

import type { Suite } from './suite.ts';

export const manager = 'PROJECT.MANAGER';
export const member = 'PROJECT.MEMBER';

export function newUsername(): string {
  return `user-${randomUUID().slice(0, 8)}`;
}

/** Signs a browser in without the page, and accepts the policy. */
export async function signIn(browser: APIRequestContext, username: string): Promise<void> {
  await expect(await browser.get('/auth/login', { params: { login_hint: username } })).toBeOK();
  const me = await browser.get('/api/v1/me');
  const accepted = await browser.post('/api/v1/me/policy-acceptance', {
    headers: { Origin: new URL(me.url()).origin },
    data: { version: GetMeResponse.parse(await me.json()).policy.version },
  });
  await expect(accepted).toBeOK();
}

/** A Project at the provider. */
export class Team {
  readonly #stubUrl: string;
  readonly #id = randomUUID().replaceAll('-', '');

  constructor(suite: Suite) {
    this.#stubUrl = suite.stubUrl;
  }

  create(name: string) {
    return this.#control('projects', { uuid: this.#id, name });
  }

  grant(username: string, role: string) {
    return this.#control(`projects/${this.#id}/grant`, { username, role });
  }

  revoke(username: string, role: string) {
    return this.#control(`projects/${this.#id}/revoke`, { username, role });
  }

  invite(email: string, role: string) {
    return this.#control(`projects/${this.#id}/invite`, { email, role });
  }

  async #control(path: string, body: object): Promise<void> {
    const response = await fetch(`${this.#stubUrl}/control/${path}`, { method: 'POST', body: JSON.stringify(body) });
    expect(response.status, await response.text()).toBe(200);
  }
}

/** Waits until the signed-in Party is in the named Project, and returns its id. */
export async function awaitProject(browser: APIRequestContext, name: string): Promise<string> {
  let id: string | undefined;
  await expect(async () => {
    const page = ListMyProjectsResponse.parse(await (await browser.get('/api/v1/me/projects')).json());
    id = page.items.find((project) => project.name === name)?.project_id;
    expect(id, `the id of ${name}`).toBeDefined();
  }).toPass({ intervals: [50, 100, 250], timeout: 20_000 });
  return id!;
}
