use serde_json::Value;

pub struct Request(Value);

impl Request {
    pub fn read() -> Self {
        Request(serde_json::from_reader(std::io::stdin()).expect("the request must be JSON"))
    }

    pub fn workload(&self) -> &str {
        self.0["workload"].as_str().expect("workload is missing")
    }

    pub fn procs(&self) -> usize {
        self.0["procs"].as_u64().expect("procs is missing") as usize
    }

    fn setting(&self, name: &str) -> &Value {
        &self.0["settings"][format!("workload.{name}")]
    }

    pub(crate) fn integer(&self, name: &str) -> u64 {
        let value = self.setting(name).as_u64();
        value.unwrap_or_else(|| panic!("workload.{name} must be a number"))
    }

    /// Refuses a setting of gmplab's workload that a peer would otherwise ignore.
    pub(crate) fn require(&self, name: &str, only: impl Into<Value>) {
        let (value, only) = (self.setting(name), only.into());
        assert!(
            value.is_null() || *value == only,
            "workload.{name} must be {only} for a peer"
        );
    }
}
