import { useIsFetching, useQueryClient } from '@tanstack/react-query';

import { recheckSession } from '../session/caches.ts';
import { Icon } from '../ui/Icon.tsx';

export function RefreshButton() {
  const cache = useQueryClient();
  const busy = useIsFetching() > 0;
  return (
    <button
      type="button"
      className="button"
      aria-busy={busy}
      onClick={() => void Promise.all([recheckSession(), cache.invalidateQueries()])}
    >
      <Icon name="refresh" />
      Refresh
    </button>
  );
}
