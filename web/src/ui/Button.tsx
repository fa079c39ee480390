import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Link } from "wouter";

interface Look {
  variant?: "primary" | "danger" | "quiet";
  small?: boolean;
  icon?: LucideIcon;
}

type ButtonProps = Look & ComponentProps<"button"> & { busy?: boolean };

export function Button({ variant, small, icon: Icon, busy, className, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      {...rest}
      className={clsx("button", { small }, className)}
      data-variant={variant}
      disabled={busy || rest.disabled}
    >
      {busy ? <LoaderCircle className="spin" aria-hidden /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, className, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button variant="quiet" {...rest} className={clsx("icon-only", className)} aria-label={label} title={label} />;
}

export function LinkButton({
  variant,
  small,
  icon: Icon,
  href,
  children,
}: Look & { href: string; children: ReactNode }) {
  return (
    <Link href={href} className={clsx("button", { small })} data-variant={variant}>
      {Icon && <Icon aria-hidden />}
      {children}
    </Link>
  );
}
