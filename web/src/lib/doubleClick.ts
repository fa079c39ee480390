const CONTROLS = "button, a, summary, label, input, [role=button], [role=tab], [role=treeitem]";

function controlOf(target: Element): Element {
  const control = target.closest(CONTROLS) ?? target;
  return (control instanceof HTMLLabelElement && control.control) || control;
}

const nameOf = (control: Element) => (control.matches("button, a") ? control.ariaLabel || control.textContent : null);

/**
 * The first click of a double click may put something else under the pointer: another button in the same place, a
 * dialog, a new view. The second click was not meant for that, so it is dropped.
 */
export function dropStrayClicks() {
  let first: { control: Element; name: string | null } | undefined;
  window.addEventListener(
    "click",
    (event) => {
      if (!(event.target instanceof Element)) return;
      const control = controlOf(event.target);
      if (event.detail === 1) first = { control, name: nameOf(control) };
      if (event.detail < 2 || (control === first?.control && nameOf(control) === first.name)) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
}
