//! The flag that names a mirror of Khronos's sites.

#[derive(clap::Args)]
pub(crate) struct MirrorFlag {
    /// Fetch https://HOST/PATH from URL/HOST/PATH
    #[arg(long = "mirror", id = "mirror", env = "SPIRULE_MIRROR", hide_env_values = true, value_name = "URL", value_parser = address)]
    pub url: Option<String>,
}

fn address(text: &str) -> Result<String, &'static str> {
    let is_http = text.starts_with("http://") || text.starts_with("https://");
    is_http.then(|| text.into()).ok_or("it must start with http:// or https://")
}
