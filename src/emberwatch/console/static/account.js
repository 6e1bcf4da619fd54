// Signing in and out, and one's own password.

import { api } from "./api.js";
import { button, card, el, field, form, heading, input, submit } from "./dom.js";

export const password = (name, autocomplete = "new-password") =>
  input(name, { type: "password", required: true, autocomplete, minlength: autocomplete === "new-password" && 8 });

export const signIn = ({ name, password }) => api("login", "POST", { name, password }).then(() => location.reload());

export function loginPage() {
  const node = el("div", { class: "narrow card" }, heading("Sign in"), form(signIn,
    field("Name", input("name", { required: true, autocomplete: "username" })),
    field("Password", password("password", "current-password")),
    submit("Sign in")));
  return { node };
}

export function accountPage() {
  async function change(values) {
    const { name } = await api("me");
    await api("me/password", "PUT", values);
    location.hash = "#/";
    await signIn({ name, password: values.new });
  }
  const signOut = () => api("logout", "POST").then(() => location.assign("."));
  const node = el("div", { class: "stack narrow" }, heading("Your account", button("Sign out", signOut)),
    card("Change your password", form(change,
      field("Present password", password("old", "current-password")),
      field("New password", password("new")),
      submit("Change password"))));
  return { node };
}
