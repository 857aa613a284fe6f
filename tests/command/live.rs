//! A command that is still running, whose output tests wait for.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

/// Only a test that is failing waits this long.
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Live {
    child: Child,
    /// Of both streams, in order.
    lines: Receiver<String>,
}

impl Live {
    pub fn start(mut command: Command) -> Self {
        let ((reader, writer), (sender, lines)) = (io::pipe().unwrap(), mpsc::channel());
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    /// Gives all that is said up to the end of the next line that holds `text`.
    #[track_caller]
    pub fn until(&self, text: &str) -> String {
        let deadline = Instant::now() + TIMEOUT;
        let mut said = String::new();
        while let Ok(line) = self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            said.extend([&line, "\n"]);
            if line.contains(text) {
                return said;
            }
        }
        panic!("{text:?} never came:\n{said}");
    }

    /// Does what Ctrl-C does.
    #[cfg(unix)]
    pub fn interrupt(&self) {
        self.signal("INT");
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.child.id())).status();
        assert!(kill.unwrap().success());
    }

    /// The exit status, once the process has ended.
    pub fn status(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
