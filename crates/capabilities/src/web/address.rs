//! Which addresses a request may end up at. Names are judged by what they resolve to, each time that they do.

use std::{
    collections::BTreeSet,
    net::{IpAddr, Ipv4Addr},
};

use flect_protocol::{Problem, Result};
use parking_lot::Mutex;
use reqwest::dns::{Name, Resolve, Resolving};
use url::{Host, Url};

static OWN_PORTS: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

/// Flect listens on this loopback port, so no grant reaches it.
pub fn reserve_port(port: u16) {
    OWN_PORTS.lock().insert(port);
}

/// Whether the address itself says that it is on this computer or its network.
pub(crate) fn is_named_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(ip)) => !is_public(ip.into()),
        Some(Host::Ipv6(ip)) => !is_public(ip.into()),
        Some(Host::Domain(name)) => is_localhost(name),
        None => false,
    }
}

pub(crate) fn require_foreign(url: &Url) -> Result<()> {
    if is_named_private(url) && url.port_or_known_default().is_some_and(|port| OWN_PORTS.lock().contains(&port)) {
        return Err(Problem::unauthorized(
            format!("{} is Flect itself.", url.origin().ascii_serialization()),
            "Use another address.",
        ));
    }
    Ok(())
}

fn is_localhost(name: &str) -> bool {
    name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
}

fn is_public(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => {
            let is_special =
                matches!(ip.octets(), [0 | 240.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18..=19, ..]);
            !(is_special || ip.is_loopback() || ip.is_private() || ip.is_link_local() || ip.is_multicast())
        }
        IpAddr::V6(ip) => match ip.segments() {
            // These two carry an IPv4 address inside.
            [0x64, 0xff9b, .., high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [first, ..] => first & 0xe000 == 0x2000,
        },
    }
}

pub(super) struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            let is_as_named = |ip: IpAddr| if is_localhost(name.as_str()) { ip.is_loopback() } else { is_public(ip) };
            match found.iter().find(|address| !is_as_named(address.ip())) {
                Some(private) => {
                    Err(format!("it leads to the private address {}, which a grant must name itself", private.ip())
                        .into())
                }
                None => Ok(Box::new(found.into_iter()) as _),
            }
        })
    }
}
