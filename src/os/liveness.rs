//! Whether another program is still running: its start time, and the file locks that it holds.
