// Runs the real suite, as `make run` does.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseEnv } from 'node:util';

const checkout = resolve(import.meta.dirname, '../../../..');

export interface Suite extends AsyncDisposable {
  edgeUrl: string;
  stubUrl: string;
}

/** Starts a suite on new data. Of the caller's environment it sees only what locates programs. */
export async function startSuite(settings: Record<string, string> = {}): Promise<Suite> {
  const dir = await mkdtemp(join(tmpdir(), 'roster-web-'));
  // Under root, PostgreSQL runs as another user and must get through to its data.
  await chmod(dir, 0o711);
  const { PATH, HOME } = process.env;
  const launcher = spawn(join(checkout, 'bin/devstack'), {
    cwd: checkout,
    env: { PATH, HOME, STACK_DIR: dir, STACK_PORT: '0', ...settings },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  await once(launcher, 'spawn');
  const exited = once(launcher, 'exit');
  process.once('exit', () => launcher.kill());

  const envFile = join(dir, 'env');
  while (!existsSync(envFile)) {
    if (launcher.exitCode !== null || launcher.signalCode !== null) {
      throw new Error(`the suite did not start; its logs are in ${dir}`);
    }
    await setTimeout(50);
  }
  const env = parseEnv(await readFile(envFile, 'utf8'));
  return {
    edgeUrl: env.EDGE_URL!,
    stubUrl: env.STUB_URL!,
    async [Symbol.asyncDispose]() {
      launcher.kill();
      await exited;
      await rm(dir, { recursive: true });
    },
  };
}

/** Makes a server listen on a free loopback port, and returns the port. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = server.address();
  if (typeof address !== 'object' || address === null) {
    throw new Error('the server has no port');
  }
  return address.port;
}

/** For a port that must be known before its server starts. */
export async function freePort(): Promise<number> {
  await using probe = createServer();
  return await listen(probe);
}
