//! Parts of a workspace, for callers that do not want its whole state.

use datum_core::api::{ClaimInfo, ContractInfo, ContractVersion, DecisionInfo, Page, PageQuery, SessionInfo};
use datum_core::{ContractId, WorkspaceId};
use reqwest::Method;

use crate::{Client, ClientError};

impl Client {
    /// The live sessions.
    pub async fn sessions(&self, workspace: &WorkspaceId) -> Result<Vec<SessionInfo>, ClientError> {
        self.fetch(self.at(Method::GET, workspace, &["sessions"])).await
    }

    /// What each live session has declared or edited.
    pub async fn claims(&self, workspace: &WorkspaceId) -> Result<Vec<ClaimInfo>, ClientError> {
        self.fetch(self.at(Method::GET, workspace, &["claims"])).await
    }

    /// Every contract that the trunk has had or a change has touched.
    pub async fn contracts(&self, workspace: &WorkspaceId) -> Result<Vec<ContractInfo>, ClientError> {
        self.fetch(self.at(Method::GET, workspace, &["contracts"])).await
    }

    /// One contract, with its live changes.
    pub async fn contract(&self, workspace: &WorkspaceId, id: &ContractId) -> Result<ContractInfo, ClientError> {
        self.fetch(self.at(Method::GET, workspace, &["contracts", &id.to_string()])).await
    }

    /// One page of a contract's history: who changed it, when, why and on which branch.
    pub async fn contract_versions(
        &self,
        workspace: &WorkspaceId,
        id: &ContractId,
        query: &PageQuery,
    ) -> Result<Page<ContractVersion>, ClientError> {
        self.fetch(self.at(Method::GET, workspace, &["contracts", &id.to_string(), "versions"]).query(query)).await
    }

    /// One page of the ledger.
    pub async fn decisions(
        &self,
        workspace: &WorkspaceId,
        query: &PageQuery,
    ) -> Result<Page<DecisionInfo>, ClientError> {
        self.fetch(self.at(Method::GET, workspace, &["decisions"]).query(query)).await
    }
}
