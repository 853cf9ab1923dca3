import { useLocation } from 'wouter';

import logo from '../ui/logo.svg';
import { PageTitle } from '../ui/PageTitle.tsx';

export function SignIn() {
  return (
    <div className="card panel">
      <img src={logo} alt="" width="48" height="48" />
      <PageTitle>Sign in to Roster</PageTitle>
      <p className="muted">See your Projects, who belongs to them, and what you may do there.</p>
      <SignInLink>Sign in</SignInLink>
      <p className="muted small">You will be sent to your organisation’s sign-in page.</p>
    </div>
  );
}

/** Leaves the page for the identity provider, and comes back to the same address. */
export function SignInLink({ children }: { children: string }) {
  const [location] = useLocation();
  return (
    <a className="button primary" href={`/auth/login?${new URLSearchParams({ return_to: location })}`}>
      {children}
    </a>
  );
}
