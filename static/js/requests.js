/** POST a form. Throws an Error whose message is fit to show. */
export async function post(url, body) {
  let response;
  try {
    response = await fetch(url, { method: "POST", body, headers: { "X-Requested-With": "fetch" } });
  } catch {
    throw new Error("The server cannot be reached. Check your connection and try again.");
  }
  if (response.redirected) throw new Error("You have been signed out. Reload the page to sign in again.");
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw new Error(problem.detail ?? `The server answered with status ${response.status}. Reload the page.`);
  }
  return response;
}

/** The name and data of each server-sent event in a response. */
export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const frames = (pending + read.value).split("\n\n");
    pending = frames.pop();
    for (const frame of frames) {
      const parts = frame.match(/^event: (\w+)\ndata: (.*)$/s);
      if (parts) yield [parts[1], JSON.parse(parts[2])];
    }
  }
}
