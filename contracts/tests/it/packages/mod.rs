mod imports;
mod manifests;
mod npm;
