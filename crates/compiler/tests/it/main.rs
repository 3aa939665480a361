#![allow(clippy::unwrap_used)]

mod linking;
mod nesting;
mod packages;
mod pages;
mod sandbox;
mod scripts;
mod styles;
mod support;
mod tailwind;
mod text;
mod updates;
