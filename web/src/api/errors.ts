/** A failed request. `message` is the cause. */
export class ApiError extends Error {
  readonly time = performance.now();

  constructor(
    readonly code: string,
    cause: string,
    readonly nextStep: string,
    /** The field of the request that has to change. */
    readonly field?: string,
  ) {
    super(cause);
  }
}

interface ErrorBody {
  error?: { code: string; cause: string; nextStep: string; field?: string };
}

export async function errorOf(response: Response): Promise<ApiError> {
  if (response.status === 401) {
    const nextStep = "Open the address that `quality serve` printed, with its token.";
    return new ApiError("unauthorized", "This browser is not signed in.", nextStep);
  }
  const body = (await response.json().catch(() => null)) as ErrorBody | null;
  if (body?.error) return new ApiError(body.error.code, body.error.cause, body.error.nextStep, body.error.field);
  const cause = `The server answered with status ${response.status}.`;
  return new ApiError("unexpected-answer", cause, "Look at the terminal in which `quality serve` runs.");
}

export function unreachable(): ApiError {
  const nextStep = "Check that `quality serve` is still running. After a restart, open the address that it printed.";
  return new ApiError("server-unreachable", "The server does not answer.", nextStep);
}
