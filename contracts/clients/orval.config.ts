import { faker } from '@faker-js/faker';
import { defineConfig, type Options, type OutputOptions } from 'orval';

const transport = {
  mutator: { path: './http.ts', name: 'request' },
  fetch: { forceSuccessResponse: true },
};

// Orval copies these functions' source into the mocks. They keep mocked answers readable and consistent.
const mockedProperties = {
  '/^name$|\\.name$/': () => faker.commerce.productName(),
  '/asserted_name$/': () => faker.person.fullName(),
  '/asserted_name_revision$/': () => faker.number.int({ min: 1, max: 9 }),
  '/recipient_email$/': () => faker.internet.exampleEmail(),
  '/expires_at$/': () => faker.date.soon({ days: 14 }).toISOString(),
  pending_member_count: () => 0,
  membership_complete: () => true,
  next_cursor: () => null,
};

function clients(folder: string, document: string): Record<string, Options> {
  const generate = (file: string, output: Omit<OutputOptions, 'target'>): [string, Options] => [
    `${folder}/${file}`,
    {
      input: { target: document, filters: { mode: 'exclude', tags: ['navigation'] } },
      output: { target: `${folder}/${file}.ts`, urlEncodeParameters: true, ...output },
    },
  ];
  return Object.fromEntries([
    generate('fetch', { client: 'fetch', override: transport }),
    generate('query', {
      client: 'react-query',
      httpClient: 'fetch',
      mode: 'split',
      mock: { generators: [{ type: 'msw' }, { type: 'faker' }] },
      override: {
        ...transport,
        query: { version: 5 },
        mock: { properties: mockedProperties },
        operations: { listMyProjects: { query: { useInfinite: true, useInfiniteQueryParam: 'cursor' } } },
      },
    }),
    generate('zod', { client: 'zod', override: { zod: { version: 4, variant: 'mini' } } }),
  ]);
}

export default defineConfig({
  ...clients('active', '../httpapi/openapi.yaml'),
  ...clients('preview', '../httpapi/preview.yaml'),
});
