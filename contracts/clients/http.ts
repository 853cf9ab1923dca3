// The transport under every generated client. It has no dependencies.

/** Where and how requests are sent. */
export interface Transport {
  /** The edge's origin. Unset, requests go to the page's own origin. */
  baseUrl?: string;
  /** Replaces the global `fetch`, for example to add a cookie or an assertion outside a browser. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** Any answer that is not a success. A network failure rejects with `fetch`'s own error instead. */
export class HTTPError<Problem = unknown> extends Error {
  override readonly name = 'HTTPError';
  readonly status: number;
  readonly headers: Headers;
  /** The problem document. Undefined if the answer had none, as with a proxy's error page. */
  readonly problem: Problem | undefined;
  /** The problem's `code`. */
  readonly code: string | undefined;

  constructor(response: Response, problem?: Problem & { code: string }) {
    super(problem ? `HTTP ${response.status}: ${problem.code}` : `HTTP ${response.status}`);
    this.status = response.status;
    this.headers = response.headers;
    this.problem = problem;
    this.code = problem?.code;
  }
}

/** Orval gives the hooks' `error` this type. */
export type ErrorType<Problem> = HTTPError<Problem> | Error;

let defaults: Transport = {};

/** Replaces the transport of all later calls. A call's own options take precedence. */
export function configure(transport: Transport): void {
  defaults = transport;
}

/** Sends one request for a generated operation. */
export async function request<Result>(path: string, options: RequestInit & Transport): Promise<Result> {
  const { baseUrl = defaults.baseUrl ?? '', fetch: send = defaults.fetch ?? fetch, ...init } = options;
  const response = await send(baseUrl.replace(/\/$/, '') + path, init);
  if (!response.ok) {
    throw new HTTPError(response, await readProblem(response));
  }
  const data: unknown = response.status === 204 ? undefined : await response.json();
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the document vouches for the shape; zod.ts checks it
  return { data, status: response.status, headers: response.headers } as Result;
}

async function readProblem(response: Response): Promise<{ code: string } | undefined> {
  const body: unknown = await response.json().catch(() => undefined);
  if (typeof body === 'object' && body !== null && 'code' in body && typeof body.code === 'string') {
    return { ...body, code: body.code };
  }
  return undefined;
}
