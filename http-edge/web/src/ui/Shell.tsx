import type { ReactNode } from 'react';
import { Link } from 'wouter';

import logo from './logo.svg';

export function Shell({ account, children }: { account?: ReactNode; children: ReactNode }) {
  return (
    <>
      <header className="top-bar">
        <div className="container">
          <Link href="/" className="brand">
            <img src={logo} alt="" width="28" height="28" />
            Roster
          </Link>
          {account}
        </div>
      </header>
      <main className="container">{children}</main>
    </>
  );
}
