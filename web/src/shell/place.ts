import { connection } from "@/api/connection";

const KEY = "quality-studio.place";

/** The address that a restarted server prints names no view. A tab that has lost its server goes back to where it was. */
export function keepPlaceOverSignIn() {
  const place = sessionStorage.getItem(KEY);
  sessionStorage.removeItem(KEY);
  if (place && location.pathname === "/" && !location.search) history.replaceState(null, "", place);

  addEventListener("beforeunload", () => {
    if (connection.get().state !== "open") sessionStorage.setItem(KEY, location.href);
  });
}
