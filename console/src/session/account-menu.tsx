import { CircleUser, KeyRound, LogOut } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, hasStatus } from "../api.ts";
import { ClientError } from "../sdk.ts";
import { Menu } from "../shell/menu.tsx";
import { useWords } from "../shell/preferences.ts";
import { ActionDialog } from "../ui/action-dialog.tsx";
import { useAction } from "../ui/action.ts";
import { TextField } from "../ui/form.tsx";
import { sessionWords } from "../words/session.ts";
import { NewPasswordFields, checkRepeated } from "./new-password.tsx";
import { basePath } from "./place.ts";
import { useSession } from "./session.ts";

function PasswordDialog({ onClose }: { onClose: () => void }): ReactNode {
  const t = useWords(sessionWords);
  const [old, setOld] = useState("");
  const [typed, setTyped] = useState({ password: "", again: "" });

  async function call(): Promise<void> {
    checkRepeated(typed, t);
    try {
      await api().account.changePassword(old, typed.password);
    } catch (error) {
      const isWrong = error instanceof ClientError && error.validationErrors[0]?.path === "oldPassword";
      throw isWrong ? new Error(t.wrongOldPassword) : hasStatus(error, 429) ? new Error(t.throttled) : error;
    }
  }

  return (
    <ActionDialog title={t.changePassword} submitLabel={t.changePassword} done={t.changed} {...{ call, onClose }}>
      <TextField
        required
        type="password"
        autoComplete="current-password"
        label={t.oldPassword}
        value={old}
        onChange={setOld}
      />
      <NewPasswordFields required label={t.newPassword} value={typed} onChange={setTyped} />
    </ActionDialog>
  );
}

export function AccountMenu(): ReactNode {
  const t = useWords(sessionWords);
  const { kind, name } = useSession().identity;
  const [isChanging, setChanging] = useState(false);
  const logOut = useAction({
    call: () => api().account.logout(),
    // Loading the console anew leaves nothing of this user's in memory.
    onDone: () => location.assign(`${basePath}/`),
    leaves: true,
  });
  if (kind !== "USER") return null;
  return (
    <>
      <Menu label={t.account} value={name} icon={CircleUser}>
        <button type="button" className="nav-link" onClick={() => setChanging(true)}>
          <KeyRound />
          {t.changePassword}
        </button>
        <button type="button" className="nav-link" onClick={() => logOut.run()}>
          <LogOut />
          {t.logOut}
        </button>
      </Menu>
      {isChanging && <PasswordDialog onClose={() => setChanging(false)} />}
    </>
  );
}
