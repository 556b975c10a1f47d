mod changes;
mod format;
mod names;
mod replay;
mod samples;
mod scripts;
mod sessions;
mod world;
