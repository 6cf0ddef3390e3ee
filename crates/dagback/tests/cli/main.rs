//! The binary, used as people use it.

mod access;
mod catalog;
mod dag;
mod download;
mod files;
mod generate;
mod manual;
mod pages;
mod reading;
mod rest;
mod retention;
mod serve;
mod soak;
mod sql_pages;
mod support;
mod survivors;
mod why;
