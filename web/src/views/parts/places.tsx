import { createContext, use, type ReactNode } from "react";
import { Link } from "wouter";
import { codeUrl, unitId } from "@/lib/urls";
import type { Kind, Level } from "@/lib/words";

export interface Since {
  removed: (path: string) => boolean;
  edited: (path: string) => boolean;
}

/** What has become of the places in a list that is of an earlier time. Without a provider, they are today's. */
export const PlacesSince = createContext<Since>({ removed: () => false, edited: () => false });

/** For a list of which nothing is known but that it is not today's. */
export const LONG_AGO: Since = { removed: () => false, edited: () => true };

function CodeLink({ path, href, children }: { path: string; href: string; children: ReactNode }) {
  if (use(PlacesSince).removed(path)) {
    return (
      <span className="muted wrap">
        <span className="mono">{children}</span> <span className="small one-line">removed since</span>
      </span>
    );
  }
  return (
    <Link href={href} className="plain-link mono wrap">
      {children}
    </Link>
  );
}

export interface Unit {
  level: Level;
  path: string;
  symbol?: string | null;
}

export function UnitLink({ unit, kind }: { unit: Unit; kind: Kind }) {
  return (
    <span className="wrap">
      <CodeLink path={unit.path} href={codeUrl({ unit: unitId(unit), kind })}>
        {unit.path === "." ? "(root)" : unit.path}
        {unit.symbol && `#${unit.symbol}`}
      </CodeLink>
      {unit.level !== "file" && <span className="muted small"> {unit.level}</span>}
    </span>
  );
}

export interface Place {
  path: string;
  line: number | null;
  place: string;
  kind?: Kind;
  fingerprint?: string;
}

/** An earlier line is never opened in an edited file. There, a finding is looked up by its fingerprint. */
export function PlaceLink({ path, line, place, kind, fingerprint }: Place) {
  const target = use(PlacesSince).edited(path) ? { finding: fingerprint } : { line, finding: fingerprint };
  return (
    <CodeLink path={path} href={codeUrl({ unit: unitId({ level: "file", path }), kind, ...target })}>
      {place}
    </CodeLink>
  );
}
