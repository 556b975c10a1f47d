//! Signing in through a browser and an OpenID Connect provider.

mod hosted;
mod provider;

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::support::*;
use crate::team_support::{Team, bootstrap};
use hosted::{Hosted, Waiting, parameter, with_parameter};
use provider::{Signature, challenge_of, encoded};

const ACME: &[&str] = &["--org", "acme"];
const OPEN: &[&str] = &["--open-signup"];

fn owner_of_acme(bus: &Hosted) -> Result<Machine> {
    let (machine, token) = (bus.stranger()?, bootstrap(&bus.host, "acme", "asha", "owner")?);
    machine.datum(&machine.root, &["login", "--token", &token])?;
    Ok(machine)
}

/// What a client that began at one node would send to finish.
fn proof(bus: &Hosted, human: &str) -> Result<Value> {
    let verifier = "v".repeat(64);
    let started = bus.post(0, "/sign-in/start", &json!({"port": 50_000, "challenge": challenge_of(&verifier)}))?;
    let pending: Value = serde_json::from_str(&started.text)?;
    let back = bus.authorize(pending["url"].as_str().context("no URL")?, human)?;
    assert!(back.starts_with("http://127.0.0.1:50000/?"), "{back}");
    Ok(json!({"state": pending["state"], "code": parameter(&back, "code")?, "verifier": verifier, "label": "laptop"}))
}

#[test]
fn a_member_chooses_their_organisation_once_and_is_then_known_by_their_identity() -> Result {
    let bus = Hosted::start(&[])?;
    assert_mentions(&bus.refusal("ben", &[])?, &["ben@example.com is in no organisation", "invite"]);
    let unknown = bus.refusal("ben", ACME)?;
    bootstrap(&bus.host, "acme", "asha", "owner")?;
    assert_eq!(bus.refusal("ben", ACME)?, unknown);

    bootstrap(&bus.host, "acme", "ben", "admin")?;
    assert_mentions(&bus.refusal("ben", &[])?, &["added or invited by acme", "--org"]);
    let laptop = bus.stranger()?;
    assert_eq!(bus.sign_in_on(&laptop, "ben", ACME)??["person"], true);
    let identity = json(&laptop, &laptop.root, &["whoami"])?.to_string();
    assert_mentions(&identity, &["ben@example.com", "acme", "admin"]);

    bus.provider.rotate_key();
    bus.provider.behaviour().claims = json!({"email": "asha@example.com"});
    assert_eq!(bus.sign_in("ben", &[])?["email"], "ben@example.com");
    bus.provider.behaviour().claims = json!({"email": "ben@example.com"});
    assert_mentions(&bus.refusal("successor", ACME)?, &["another account"]);

    bootstrap(&bus.host, "globex", "ben", "viewer")?;
    assert_eq!(bus.sign_in("ben", &[])?["org"], "acme");
    assert_eq!(bus.sign_in("ben", &["--org", "globex"])?["role"], "viewer");
    assert_mentions(&bus.refusal("ben", &[])?, &["member of acme, globex", "--org"]);
    Ok(())
}

#[test]
fn an_invite_is_used_up_and_a_removed_member_stays_out() -> Result {
    let bus = Hosted::start(&[])?;
    let asha = owner_of_acme(&bus)?;
    let invite = asha.datum(&asha.root, &["invite", "ben@example.com", "--role", "viewer"])?;
    let link = invite.split_whitespace().find(|word| word.contains("/join/")).context("no link")?;
    assert_mentions(&bus.refusal("ben", &[])?, &["added or invited by acme"]);
    assert_eq!(bus.sign_in("ben", ACME)?["role"], "viewer");
    let other = bus.stranger()?;
    assert_mentions(&failure(&other, &other.root, &["login", link])?, &["used"]);

    asha.datum(&asha.root, &["admin", "members", "remove", "ben@example.com"])?;
    assert_mentions(&bus.refusal("ben", &[])?, &["in no organisation"]);
    assert_mentions(&bus.refusal("ben", ACME)?, &["no membership or open invite"]);
    Ok(())
}

#[test]
fn sign_up_is_not_captured_by_an_organisation_that_added_the_email() -> Result {
    let bus = Hosted::start(OPEN)?;
    bootstrap(&bus.host, "lure", "ben", "member")?;
    let laptop = bus.stranger()?;
    let first = bus.sign_in_on(&laptop, "ben", &[])??;
    let org = first["org"].as_str().context("no organisation")?;
    assert!(org.starts_with("ben-") && first["role"] == "owner" && first["offers"] == json!(["lure"]), "{first}");
    assert_eq!(bus.sign_in("ben", &[])?["org"], org);
    assert_mentions(&bus.refusal("chen", &["--org", "chen"])?, &["no membership"]);

    bootstrap(&bus.host, org, "asha", "owner")?;
    let asha = bus.stranger()?;
    bus.sign_in_on(&asha, "asha", &["--org", org])??;
    asha.datum(&asha.root, &["admin", "members", "remove", "ben@example.com"])?;
    bus.provider.behaviour().claims = json!({"email": "renamed@example.com"});
    assert_mentions(&bus.refusal("ben", &[])?, &["no longer a member"]);
    Ok(())
}

#[test]
fn racing_sign_ups_make_one_organisation() -> Result {
    let bus = Hosted::start(OPEN)?;
    let proofs = (0..6).map(|_| proof(&bus, "local")).collect::<Result<Vec<_>>>()?;
    let mut orgs = Vec::new();
    for page in bus.post_at_once("/sign-in/finish", &proofs)? {
        assert_eq!(page.status, 200, "{page:?}");
        orgs.push(serde_json::from_str::<Value>(&page.text)?["login"]["org"].take());
    }
    assert!(orgs.iter().all(|org| *org == orgs[0] && org != "local"), "{orgs:?}");
    Ok(())
}

#[test]
fn a_bad_id_token_gets_nobody_in() -> Result {
    let bus = Hosted::start(OPEN)?;
    for (claims, signature, cause) in [
        (json!({"nonce": "other"}), Signature::Published, "nonce"),
        (json!({"nonce": null}), Signature::Published, "nonce"),
        (json!({"aud": "other"}), Signature::Published, "audience"),
        (json!({"iss": format!("{}/other", bus.provider.issuer)}), Signature::Published, "issuer"),
        (json!({"exp": 1}), Signature::Published, "expired"),
        (json!({"email_verified": false}), Signature::Published, "no verified email"),
        (json!({"email": "no address"}), Signature::Published, "no verified email"),
        (json!({"sub": "a\0b"}), Signature::Published, "NUL"),
        (json!({}), Signature::Unpublished, "signature"),
        (json!({}), Signature::None, "signature"),
    ] {
        bus.provider.behaviour().claims = claims;
        bus.provider.behaviour().signature = signature;
        assert_mentions(&bus.refusal("ben", &[])?.to_lowercase(), &[&cause.to_lowercase()]);
    }
    Ok(())
}

#[test]
fn a_thin_id_token_is_filled_in_and_an_odd_name_is_tamed() -> Result {
    let bus = Hosted::start(OPEN)?;
    bus.provider.behaviour().claims = json!({"email": null, "email_verified": null});
    assert_eq!(bus.sign_in("ben", &[])?["email"], "ben@example.com");
    bus.provider.behaviour().claims = json!({"name": format!("\0\u{1b}{}", "陈".repeat(500))});
    assert_eq!(bus.sign_in("chen", &[])?["name"], "陈".repeat(50));
    Ok(())
}

#[test]
fn a_code_works_once_and_only_with_its_verifier_even_at_a_lax_provider() -> Result {
    let bus = Hosted::start(OPEN)?;
    for is_lax in [false, true] {
        bus.provider.behaviour().is_lax = is_lax;
        let proof = proof(&bus, "ben")?;
        for verifier in ["", &"w".repeat(64), &"w".repeat(200)] {
            let mut guess = proof.clone();
            guess["verifier"] = verifier.into();
            assert_mentions(&bus.post(1, "/sign-in/finish", &guess)?.text, &["403", "verifier"]);
        }
        assert_eq!(bus.post(1, "/sign-in/finish", &proof)?.status, 200);
        for node in 0..2 {
            assert_mentions(&bus.post(node, "/sign-in/finish", &proof)?.text, &["403", "used"]);
        }
    }
    Ok(())
}

#[test]
fn a_tampered_state_redirects_nowhere_and_does_not_end_the_wait() -> Result {
    let bus = Hosted::start(OPEN)?;
    let laptop = bus.stranger()?;
    let waiting = Waiting::start(&laptop, &[])?;
    let callback = bus.hop(&format!("{}&human=ben", waiting.url))?;
    let (state, back) = (parameter(&callback, "state")?, bus.hop(&callback)?);

    let payload = state.split('.').nth(1).context("no payload")?;
    let mut flow: Value = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload)?)?;
    flow["challenge"] = challenge_of("another").into();
    let token = bootstrap(&bus.host, "acme", "asha", "owner")?;
    for forged in [&state.replace(payload, &encoded(flow.to_string())), &token, ""] {
        let page = bus.get(&with_parameter(&callback, "state", forged)?)?;
        assert_eq!((page.status, page.location), (403, None));
        assert_eq!(bus.get(&with_parameter(&back, "state", forged)?)?.status, 400);
    }
    assert_mentions(&bus.get(&back)?.text, &["Signed in", "ben@example.com"]);
    assert_eq!(waiting.outcome()?["role"], "owner");

    for (port, challenge) in [(80, challenge_of("v")), (50_000, "short".to_owned())] {
        assert_eq!(bus.post(0, "/sign-in/start", &json!({"port": port, "challenge": challenge}))?.status, 422);
    }
    Ok(())
}

#[test]
fn a_code_goes_only_to_the_bus_that_it_is_for() -> Result {
    let bus = Hosted::start(OPEN)?;
    let laptop = bus.stranger()?;
    let elsewhere = &bus.nodes[0].url;
    assert_mentions(&failure(&laptop, &laptop.root, &["login", "--bus-url", elsewhere])?, &[&bus.url, "--bus-url"]);

    let waiting = Waiting::start(&laptop, &[])?;
    bus.get(&with_parameter(&bus.authorize(&waiting.url, "ben")?, "bus", elsewhere)?)?;
    assert_mentions(&waiting.outcome().unwrap_err().to_string(), &["not the one that was asked"]);
    Ok(())
}

#[test]
fn a_providers_refusal_is_shown_as_text() -> Result {
    let bus = Hosted::start(OPEN)?;
    bus.provider.behaviour().denial = Some("<b>not</b> staff\u{1b}");
    let laptop = bus.stranger()?;
    let waiting = Waiting::start(&laptop, &[])?;
    let page = bus.get(&bus.authorize(&waiting.url, "ben")?)?;
    assert!(page.kind.starts_with("text/plain") && page.text.contains("<b>not</b> staff\""), "{page:?}");
    assert_mentions(&waiting.outcome().unwrap_err().to_string(), &["access_denied", "staff"]);
    Ok(())
}

#[test]
fn a_providers_outage_stops_only_sign_in() -> Result {
    let bus = Hosted::start_with(OPEN, |provider| provider.behaviour().is_down = true)?;
    let asha = owner_of_acme(&bus)?;
    assert_mentions(&failure(&asha, &asha.root, &["login"])?, &["502", "identity provider is unavailable"]);
    assert_mentions(&asha.datum(&asha.root, &["whoami"])?, &["asha@example.com"]);

    bus.provider.behaviour().is_down = false;
    let proof = proof(&bus, "ben")?;
    bus.provider.behaviour().is_down = true;
    assert_eq!(bus.post(0, "/sign-in/finish", &proof)?.status, 502);
    bus.provider.behaviour().is_down = false;
    assert_eq!(bus.post(1, "/sign-in/finish", &proof)?.status, 200);
    Ok(())
}

#[test]
fn sign_in_is_rate_limited() -> Result {
    let bus = Hosted::start(&["--anonymous-rate", "1"])?;
    for path in ["/sign-in/start", "/sign-in/finish"] {
        eventually("it is throttled", || Ok(bus.post(0, path, &json!({}))?.status == 429))?;
    }
    eventually("it is throttled", || Ok(bus.get(&format!("{}/sign-in/callback", bus.url))?.status == 429))
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_the_browser_is_opened() -> Result {
    use std::os::unix::fs::PermissionsExt;

    let bus = Hosted::start(OPEN)?;
    let mut laptop = bus.stranger()?;
    let (browser, opened) = (laptop.root.join("browser"), laptop.root.join("opened"));
    std::fs::write(&browser, format!("#!/bin/sh\necho \"$1\" > {}\n", opened.display()))?;
    std::fs::set_permissions(&browser, std::fs::Permissions::from_mode(0o755))?;
    laptop.env.insert("BROWSER", browser.into());
    let mut script = laptop.command(&laptop.root, "script");
    let terminal = Background::spawn(script.args(["-qc", "datum login", "/dev/null"]))?;
    eventually("the browser opens", || Ok(std::fs::read_to_string(&opened).is_ok_and(|url| url.ends_with('\n'))))?;
    bus.get(&bus.authorize(std::fs::read_to_string(&opened)?.trim(), "ben")?)?;
    assert_mentions(&terminal.read_until("Logged in")?, &["ben@example.com", "owner of ben-"]);
    Ok(())
}

#[test]
fn bad_settings_and_a_bus_without_sign_in_are_explained() -> Result {
    let mut team = Team::start()?;
    let laptop = team.node.stranger()?;
    assert_mentions(&failure(&laptop, &laptop.root, &["login"])?, &["an invite's link, or --token", "datum invite"]);

    let url = &team.node.url;
    let serve = |host: &Machine, args: &[&str]| failure(host, &host.root, &[&["serve", "--port", "0"], args].concat());
    let whole = |issuer, id| ["--oidc-issuer", issuer, "--oidc-client-id", id, "--public-url", url];
    assert_mentions(&serve(&team.host, OPEN)?, &["--oidc-issuer"]);
    assert_mentions(&serve(&team.host, &["--oidc-issuer", url])?, &["--oidc-client-id", "--public-url"]);
    assert_mentions(&serve(&team.host, &whole(url.as_str(), "datum"))?, &["DATUM_OIDC_CLIENT_SECRET"]);
    team.host.env.insert("DATUM_OIDC_CLIENT_SECRET", "secret".into());
    assert_mentions(&serve(&team.host, &whole(url.as_str(), " "))?, &["must not be empty"]);
    let (other_scheme, with_query) = (url.replace("http", "ftp"), format!("{url}/?tenant=1"));
    for issuer in [&other_scheme, "no URL", &with_query] {
        assert_mentions(&serve(&team.host, &whole(issuer, "datum"))?, &["the issuer must be an https:// URL"]);
    }
    Ok(())
}
