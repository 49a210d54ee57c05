// What a view remembers for the way back, such as how far a list was expanded. It belongs to one entry of the history.

export const recall = (name) => history.state?.[name];

export function keep(name, value) {
  history.replaceState({ ...history.state, [name]: value }, "");
}
