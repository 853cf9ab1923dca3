import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';

import { App } from './App.tsx';
import { sessionCache } from './session/caches.ts';
import './styles/base.css';
import './styles/layout.css';
import './styles/components.css';
import './styles/controls.css';
import './styles/states.css';

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <QueryClientProvider client={sessionCache}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
