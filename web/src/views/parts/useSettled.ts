import { useEffect, useState } from "react";

const PAUSE_MS = 350;

/** A request's body once typing has paused, and whether that is still the body given. */
export function useSettled<T>(body: T): [settled: T, current: boolean] {
  const text = JSON.stringify(body);
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return [JSON.parse(settled) as T, settled === text];
}
