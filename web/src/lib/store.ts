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

/** A store whose value outlasts a reload of its tab, unless the browser has no room for it. */
export function createTabStore<T>(name: string, empty: T) {
  const key = `quality-studio.${name}`;
  const store = createStore<T>({ ...empty, ...(JSON.parse(sessionStorage.getItem(key) ?? "{}") as T) });
  store.subscribe(() => {
    try {
      sessionStorage.setItem(key, JSON.stringify(store.get()));
    } catch {
      sessionStorage.removeItem(key);
    }
  });
  return { ...store, update: (changes: Partial<T>) => store.set({ ...store.get(), ...changes }) };
}
