//! Starts the real plugin for each shim that the engine runs.
//!
//! A shim is a shell script, and a shell does not pass on every variable. So it only says that it is there. setwise
//! starts the plugin with the environment, folder and arguments that the engine gave the shim, and the shim passes on
//! the plugin's output and exit status.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use rustix::process::Signal;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::unix::pipe;
use tokio::process::{ChildStdout, Command};
use tokio::time::timeout;

use super::mapping_cache::MappingCache;
use super::session::Session;
use crate::RunError;
use crate::process::{Role, Surroundings, Watched, make_pipe, open_once_read, system};

/// Tells a shim where the run's private folder is.
pub(super) const RUN_VARIABLE: &str = "SETWISE_PULUMI_RUN";

/// What follows the line that sets `plugin`. The engine ends a plugin by interrupting it, which closes the pipe
/// `life`. The job in the background ignores that, so the engine goes on waiting until the real plugin has ended.
pub(super) const SCRIPT: &str = r#"
own=${SETWISE_PULUMI_RUN:?}/plugin-$$
command -p mkfifo "$own.life" "$own.out" "$own.err" || exit
printf %s "$plugin" > "$own.path"
[ ! -e "$SETWISE_PULUMI_RUN/tell-environment" ] || command -p env -0 > "$own.env" || exit
echo $$ > "$SETWISE_PULUMI_RUN/arrivals"
exec 3> "$own.life"
command -p cat "$own.err" >&2 3>&- &
command -p cat "$own.out"
wait
read -r status < "$own.status"
exit "${status:-1}"
"#;

/// The engine gives a plugin as long to end.
pub(super) const STOP_TIME: Duration = Duration::from_secs(5);

/// The pipe to which each shim writes the id of its process.
pub(super) struct Arrivals {
    lines: Lines<BufReader<pipe::Receiver>>,
    /// With a writer of its own, the pipe does not end between two shims.
    _writer: pipe::Sender,
}

impl Arrivals {
    pub(super) fn open(private_folder: &Path) -> Result<Self, RunError> {
        let path = private_folder.join("arrivals");
        let open = || {
            make_pipe(&path)?;
            if !system::SHOWS_ENVIRONMENT_OF_SHELL {
                fs::write(private_folder.join("tell-environment"), "")?;
            }
            let lines = BufReader::new(pipe::OpenOptions::new().open_receiver(&path)?).lines();
            io::Result::Ok(Self { lines, _writer: pipe::OpenOptions::new().open_sender(&path)? })
        };
        open().map_err(|cause| RunError::system("make a pipe for Pulumi's plugins", cause))
    }

    pub(super) async fn serve(mut self, session: Arc<Session>) {
        while let Ok(Some(line)) = self.lines.next_line().await {
            match line.parse() {
                Ok(id) => {
                    _ = session.plugins.spawn(Shim::new(id, &session).stand_behind(Arc::clone(&session)))
                }
                Err(cause) => log::debug!("event=odd-arrival cause={:?}", cause.to_string()),
            }
        }
    }
}

struct Shim {
    id: u32,
    /// Its files have this path, with an extension each.
    stem: PathBuf,
}

impl Shim {
    fn new(id: u32, session: &Session) -> Self {
        Self { id, stem: session.janitor.folder().join(format!("plugin-{id}")) }
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.stem.with_extension(extension)
    }

    /// The environment that the shim has written down. It holds secrets, so the file goes at once.
    fn take_variables(&self) -> io::Result<Vec<OsString>> {
        let written = fs::read(self.file("env"))?;
        fs::remove_file(self.file("env"))?;
        Ok(written.split(|&byte| byte == 0).map(|variable| OsString::from_vec(variable.to_vec())).collect())
    }

    async fn stand_behind(self, session: Arc<Session>) {
        if let Err(error) = self.run_plugin(&session).await
            && system::is_running(self.id)
        {
            session.refuse(error);
            system::signal_group(self.id, Signal::KILL);
        }
        for extension in ["life", "out", "err", "path"] {
            _ = fs::remove_file(self.file(extension));
        }
    }

    async fn run_plugin(&self, session: &Arc<Session>) -> Result<(), RunError> {
        let mut shim = system::inspect(self.id)?;
        let unreachable = |cause| RunError::system("reach the shim of a plugin", cause);
        if !system::SHOWS_ENVIRONMENT_OF_SHELL {
            shim.surroundings.environment =
                Surroundings::environment_of(&self.take_variables().map_err(unreachable)?);
        }
        let plugin = PathBuf::from(OsString::from_vec(fs::read(self.file("path")).map_err(unreachable)?));
        let mut life = pipe::OpenOptions::new().open_receiver(self.file("life")).map_err(unreachable)?;
        let streams = async {
            io::Result::Ok((
                open_once_read(&self.file("out")).await?,
                open_once_read(&self.file("err")).await?,
            ))
        };
        let (out, err) = tokio::select! {
            streams = streams => streams.map_err(unreachable)?,
            () = system::ended(self.id) => return Ok(()),
        };

        // The shell's first argument is the script.
        let args = shim.arguments.get(1..).unwrap_or_default();
        let mut command = Command::new(&plugin);
        command.args(args).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(err.into_blocking_fd().map_err(unreachable)?);
        let mut surroundings = shim.surroundings;
        session.home.restore(&mut surroundings);
        let runs_the_program =
            plugin.file_name().is_some_and(|name| name.to_string_lossy().starts_with("pulumi-language-"));
        let surroundings = surroundings.with_guard(runs_the_program && session.satisfies_guard);
        let cannot_start = |cause| RunError::system(format_args!("start {}", plugin.display()), cause);
        let mut process =
            surroundings.spawn(&mut command, &session.janitor, Role::PluginGroup).map_err(cannot_start)?;
        // It holds the pipe for errors, whose end the shim waits for.
        drop(command);
        log::debug!("event=plugin-started file={plugin:?} pid={}", process.id());

        // The engine leaves a plugin's input open, and waiting would close it.
        let _input = process.child.stdin.take();
        let output =
            process.child.stdout.take().ok_or_else(|| cannot_start(io::ErrorKind::BrokenPipe.into()))?;
        let engine = args.last().map(|address| address.to_string_lossy().into_owned()).unwrap_or_default();
        let cache = MappingCache::of_plugin(&session.mappings, &plugin).map_err(cannot_start)?;
        let session_for_port = Arc::clone(session);
        let relay =
            tokio::spawn(relay(output, out, move |line| session_for_port.cover(line, &engine, Some(cache))));

        let status = tokio::select! {
            status = process.wait() => status,
            _ = life.read_u8() => stop(&mut process).await,
        };
        let status =
            status.map_err(|cause| RunError::system(format_args!("wait for {}", plugin.display()), cause))?;
        log::debug!("event=plugin-ended pid={} status={status:?}", process.id());
        let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
        fs::write(self.file("status"), format!("{code}\n")).map_err(unreachable)?;
        // The shim reads the status once its output has ended, and the task has held that open until now.
        drop(timeout(STOP_TIME, relay).await);
        Ok(())
    }
}

/// Passes a plugin's output on, with what `cover` makes of its first line. Gives the pipe back, still open.
async fn relay(
    output: ChildStdout,
    mut shim: pipe::Sender,
    cover: impl FnOnce(&str) -> String,
) -> io::Result<pipe::Sender> {
    let mut output = BufReader::new(output);
    let mut line = Vec::new();
    if output.read_until(b'\n', &mut line).await? > 0 {
        shim.write_all(format!("{}\n", cover(&String::from_utf8_lossy(&line))).as_bytes()).await?;
    }
    // A plugin that is being stopped must not fail on a write.
    if tokio::io::copy(&mut output, &mut shim).await.is_err() {
        tokio::io::copy(&mut output, &mut tokio::io::sink()).await?;
    }
    Ok(shim)
}

/// Ends a plugin and its children as the engine does.
async fn stop(process: &mut Watched) -> io::Result<ExitStatus> {
    system::signal_group(process.id(), Signal::INT);
    if let Ok(status) = timeout(STOP_TIME, process.wait()).await {
        return status;
    }
    system::signal_group(process.id(), Signal::KILL);
    process.wait().await
}
