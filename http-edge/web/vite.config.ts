import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const edge = process.env.EDGE_URL ?? 'http://127.0.0.1:8080';

export default defineConfig({
  plugins: [react()],
  resolve: { tsconfigPaths: true },
  // The content security policy allows no data: URLs.
  build: { assetsInlineLimit: 0, modulePreload: { polyfill: false } },
  server: { host: '127.0.0.1', strictPort: true, proxy: { '/api': edge, '/auth': edge } },
});
