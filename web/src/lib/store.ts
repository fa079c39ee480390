import { useSyncExternalStore } from "react";

/** A value that lives outside React, and the hook that follows it. */
export function createStore<T>(value: T) {
  const listeners = new Set<() => void>();
  const get = () => value;

  function set(next: T) {
    value = next;
    listeners.forEach((listener) => listener());
  }

  function subscribe(listener: () => void) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  return { get, set, subscribe, useValue: () => useSyncExternalStore(subscribe, get) };
}
