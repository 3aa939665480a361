//! A scripted registry that can misbehave, and tarballs to put in it.

use std::{collections::HashMap, fs, io::Write, path::PathBuf, sync::Arc};

use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, write::GzEncoder};
use flect_packages::{Package, Registry, Release};
use sha2::{Digest, Sha512};
use tar::EntryType;
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

/// The test takes each request and answers it by hand.
pub struct Server {
    pub url: String,
    listener: TcpListener,
}

pub struct Request {
    pub path: String,
    pub authorization: Option<String>,
    stream: TcpStream,
}

impl Server {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self { url: format!("http://{}", listener.local_addr().unwrap()), listener }
    }

    pub async fn next(&self) -> Request {
        let (mut stream, _) = self.listener.accept().await.unwrap();
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(stream.read_u8().await.unwrap().into());
        }
        let authorization = head.lines().find_map(|line| line.strip_prefix("authorization: ")).map(String::from);
        Request { path: head.split(' ').nth(1).unwrap().into(), authorization, stream }
    }

    pub async fn serve(&self, body: &[u8]) -> Request {
        self.next().await.answer(body).await
    }
}

impl Request {
    /// Leaves the connection open until the request is dropped. `head` is a status and any headers.
    pub async fn send(mut self, head: &str, body: &[u8]) -> Self {
        let head = format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n");
        self.stream.write_all(&[head.as_bytes(), body].concat()).await.unwrap();
        self
    }

    pub async fn answer(self, body: &[u8]) -> Self {
        self.send(&format!("200 OK\r\ncontent-length: {}", body.len()), body).await
    }

    pub async fn answer_half(self, body: &[u8]) -> Self {
        self.send(&format!("200 OK\r\ncontent-length: {}", body.len()), &body[..body.len() / 2]).await
    }

    pub async fn sees_hang_up(mut self) -> bool {
        self.stream.read_u8().await.is_err()
    }
}

/// A user's home folder, with a store in it.
pub struct Home(pub TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn registry(&self, variables: &[(&str, &str)]) -> Registry {
        let home = [("HOME", self.0.path().to_str().unwrap())];
        let environment: HashMap<_, _> =
            home.iter().chain(variables).map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Registry::new(self.0.path().join("store"), &environment)
    }

    pub fn registry_at(&self, server: &Server) -> Registry {
        self.registry(&[("npm_config_registry", &server.url)])
    }

    pub fn stored(&self) -> Vec<PathBuf> {
        fs::read_dir(self.0.path().join("store")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn archive(entries: &[(&str, EntryType, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, kind, bytes) in entries {
        let mut header = tar::Header::new_ustar();
        // `set_path` would refuse the paths that these tests are about.
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(*kind);
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        builder.append(&header, *bytes).unwrap();
    }
    gzip(&builder.into_inner().unwrap())
}

pub fn tarball(index: &str) -> Vec<u8> {
    archive(&[("package/index.js", EntryType::Regular, index.as_bytes())])
}

pub fn integrity(tarball: &[u8]) -> String {
    format!("sha512-{}", STANDARD.encode(Sha512::digest(tarball)))
}

pub fn release(name: &str, tarball: &[u8]) -> Release {
    Release::new(name, "1.2.3", &integrity(tarball)).unwrap()
}

pub fn index_of(package: &Arc<Package>) -> String {
    String::from_utf8(package.files_where(|_| true).unwrap().get("index.js").unwrap().to_vec()).unwrap()
}
