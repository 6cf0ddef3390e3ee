mod archives;
mod codecs;
mod following;
mod layouts;
mod limits;
mod support;
mod watching;
