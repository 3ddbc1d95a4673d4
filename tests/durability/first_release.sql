BEGIN TRANSACTION;
CREATE TABLE accounts (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	provider_account_id TEXT, 
	rank BIGINT NOT NULL, 
	since BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "accounts" VALUES('04365a7a68f72c22bb71995154826e29','acme',5,'main','acme','openai',NULL,0,0,1772452800000,'key:admin:acme:');
CREATE TABLE amendments (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	cost BIGINT, 
	tokens BIGINT, 
	compute_ms BIGINT, 
	reservation_id TEXT, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	billing_account TEXT, 
	price TEXT, 
	same_call_as TEXT, 
	corrected BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT amendments_never_negative CHECK (cost >= 0 AND tokens >= 0 AND compute_ms >= 0)
);
INSERT INTO "amendments" VALUES('c3f8fa04422f4697d91e32ff07128ae7','acme',8,0,0,NULL,NULL,'acme/lab','researcher',NULL,NULL,NULL,NULL,'c3f8fa04422f59e35aa6cc7a23ea7b58',0);
CREATE TABLE billed_days (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	account_id TEXT NOT NULL, 
	ends_at BIGINT NOT NULL, 
	reconciliation_id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "billed_days" VALUES('ace052b4a8cc3a7cd5439c2aa381f7a0','acme',15,'04365a7a68f72c22bb71995154826e29',1770768000000,'rec_19cae6b6600e51ff96665ccc257f6a09f');
CREATE TABLE bookmarks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	reader TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	failures BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE books (
	book TEXT NOT NULL, 
	clock BIGINT NOT NULL, 
	entries BIGINT NOT NULL, 
	last_hash TEXT, 
	facts BIGINT NOT NULL, 
	letters BIGINT NOT NULL, 
	next_deadline BIGINT, 
	billed_until BIGINT, 
	rules_stamp TEXT, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	PRIMARY KEY (book)
);
INSERT INTO "books" VALUES('default',1772452800000,1,'88459f08b742200351d282cd2c77ecb9e6fe526a757a6d060696b50d1b68b4a2',0,0,NULL,NULL,NULL,0,0,0);
INSERT INTO "books" VALUES('acme',1772452800000,16,'d5ee170facb8f2122664adf5ece3b384bec4182327692429426b2bb202939dea',12,1,1772453100000,1770768000000,'rules_19cae6b66009671a543e8f05ae8fa2528',5502800100,1107,0);
CREATE TABLE cases (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	kind TEXT, 
	reservation_id TEXT, 
	opened_by TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	request TEXT, 
	state TEXT NOT NULL, 
	response TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	PRIMARY KEY (id)
);
CREATE TABLE checks (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	cost BIGINT, 
	tokens BIGINT, 
	compute_ms BIGINT, 
	reservation_id TEXT, 
	recommended_action TEXT NOT NULL, 
	escalation_id TEXT, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "checks" VALUES('acme',11,13,'acme',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,1000000000,NULL,NULL,NULL,'proceed',NULL);
CREATE TABLE counters (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	series TEXT NOT NULL, 
	window_start BIGINT NOT NULL, 
	agent_id TEXT, 
	task_org_id TEXT, 
	task_id TEXT, 
	spent_cost BIGINT NOT NULL, 
	spent_tokens BIGINT NOT NULL, 
	spent_compute_ms BIGINT NOT NULL, 
	held_cost BIGINT NOT NULL, 
	held_tokens BIGINT NOT NULL, 
	held_compute_ms BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT counters_never_negative CHECK (held_cost >= 0 AND held_tokens >= 0 AND held_compute_ms >= 0)
);
INSERT INTO "counters" VALUES('8c661a929afbfedd08887ad44735d099','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','run-1',4000000100,7,0,0,0,0,0);
INSERT INTO "counters" VALUES('9c631a2a371607180dcedd7f966d246e','acme','1c9a6c6f2cbe16c69728ae71e07cc7d2',1772323200000,NULL,NULL,NULL,502800100,1107,0,5000000000,0,0,0);
INSERT INTO "counters" VALUES('47d850cfad914c725ee58f8904b110b1','acme','6a5069ec7bb18955be2dc7b20117e68d',1772303400000,NULL,NULL,NULL,502800100,1107,0,5000000000,0,0,0);
INSERT INTO "counters" VALUES('ec08758d9fb9126d8291eb3ade8c5208','acme','1c9a6c6f2cbe16c69728ae71e07cc7d2',1769904000000,NULL,NULL,NULL,5000000000,0,0,0,0,0,0);
INSERT INTO "counters" VALUES('915101a4f02d86d88efa1c9396a36b1a','acme','6a5069ec7bb18955be2dc7b20117e68d',1769884200000,NULL,NULL,NULL,5000000000,0,0,0,0,0,0);
INSERT INTO "counters" VALUES('6f2c8cb146c12a13728733ba635798d2','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme/lab','run-1',2800000,1100,0,0,0,0,0);
INSERT INTO "counters" VALUES('b3ea6dad580107390c68631f1899984d','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','report',500000000,0,0,2000000000,0,0,0);
INSERT INTO "counters" VALUES('8f296634910a80f6a417703cd2c5310e','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','task-123',0,0,0,3000000000,0,0,0);
CREATE TABLE escalations (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	escalation_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	trace_id TEXT, 
	reservation_id TEXT, 
	queue TEXT, 
	request TEXT, 
	terms TEXT, 
	state TEXT NOT NULL, 
	remote_task_id TEXT, 
	response TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "escalations" VALUES('3bb6db647661fa641d0f4b2070141009','acme',14,'019cae6b-6600-71e6-b6cc-bcfbf4422bff','approval','acme',NULL,NULL,'rsv_19cae6b66008a7141a905cdc99405394f','968931a99538149304b020cd9bf74c54','{"agent_id":"spendbook","autonomy_level":"act","context":{"goal_id":null,"org_id":"acme","trace_id":"none"},"details":{"amounts":{"cost_usd":"25.00"},"kind":"approval","limits":[],"requested_by":"key:admin:acme:","reservation_id":"rsv_19cae6b66008a7141a905cdc99405394f"},"escalation_id":"019cae6b-6600-71e6-b6cc-bcfbf4422bff","priority":"high","proposed_action":{"capability":"&govern.telemetry","input_summary":"A caller in acme asks for $25.00.","operation":"approval","rationale":"Policy ''monthly'' of acme: the cost exceeds $20.00."},"timeout_seconds":3600,"trigger":"cost_exceeds","trigger_detail":{"boundary_rule":null,"confidence":null,"cost_usd":25.0}}','{"excused":{},"lifetime":300000,"task_id":"074e5da90ad8767a75f30248ef5170a8"}','open',NULL,NULL,1772452800000,1772456400000,NULL);
CREATE TABLE events (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	cost BIGINT, 
	tokens BIGINT, 
	compute_ms BIGINT, 
	reservation_id TEXT, 
	id TEXT NOT NULL, 
	content_hash TEXT NOT NULL, 
	span_id TEXT NOT NULL, 
	parent_span_id TEXT, 
	response_id TEXT, 
	duration_ms BIGINT, 
	status TEXT NOT NULL, 
	error_class TEXT, 
	usage TEXT, 
	attributes TEXT, 
	service_tier TEXT, 
	price TEXT, 
	span_kind TEXT, 
	span_key TEXT, 
	parent_key TEXT, 
	call_key TEXT, 
	sender TEXT, 
	stated TEXT, 
	PRIMARY KEY (book, sequence), 
	CONSTRAINT events_never_negative CHECK (cost >= 0 AND tokens >= 0 AND compute_ms >= 0)
);
INSERT INTO "events" VALUES('acme',1,7,'acme','Zoë 🤖
',NULL,NULL,'run-1','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452800000,100,7,NULL,NULL,'6a2979d0c9aef42415dfe8cffa5aa336','0c7189b4176aeedcb403c81ed9df9185','first',NULL,NULL,NULL,'ok',NULL,'{"input_tokens":7}','{"large":1e+22,"small":1e-7,"text":"\" "}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES('acme',3,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,2800000,1100,NULL,NULL,'c3f8fa04422f4697d91e32ff07128ae7','b272d077e11378596ca24e9d6a6da136','outer',NULL,'r',NULL,'ok',NULL,'{"input_tokens":1000,"output_tokens":100}',NULL,NULL,'{"model":"house","price_id":"cc55907107c416d21dc8ca21c252ab76","source":"set_price","version":"1"}','model_call','1f23fa736238fa41outer',NULL,'4f651fffc51f1041fe8c99708fa5c6e1','05ccb6272c4c2904','["org_id","agent_id"]');
INSERT INTO "events" VALUES('acme',4,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,2800000,1100,NULL,NULL,'c3f8fa04422f59e35aa6cc7a23ea7b58','dd0fcfad3207b4308e81cdcc9d8b90e6','inner','outer','r',NULL,'ok',NULL,'{"input_tokens":1000,"output_tokens":100}',NULL,NULL,'{"model":"house","price_id":"cc55907107c416d21dc8ca21c252ab76","source":"set_price","version":"1"}','model_call','1f23fa736238fa41inner','1f23fa736238fa41outer','4f651fffc51f1041fe8c99708fa5c6e1','05ccb6272c4c2904','["org_id","agent_id"]');
INSERT INTO "events" VALUES('acme',5,8,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan','openai',NULL,NULL,NULL,1770717600000,4000000000,NULL,NULL,NULL,'6a2979d0c9ae6702c929f1a13ab47a59','7f8fdda1431914fc653a717f06b9bd85','old',NULL,NULL,NULL,'ok',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE hourly_rollups (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "hourly_rollups" VALUES('19cae6b6600-36ee80-1369218065710350270556e91c4d2edf','acme',100,7,0,1,0,0,0,0,'acme','Zoë 🤖
',1772452800000);
INSERT INTO "hourly_rollups" VALUES('19c46fe5900-36ee80-12699f753d3a5e4ad2975c46018acb0b','acme',4000000000,0,0,1,0,0,0,0,'acme','researcher',1770717600000);
INSERT INTO "hourly_rollups" VALUES('19cae6b6600-36ee80-c2f6cb971913240ab77104bac78bfb1c','acme',2800000,1100,0,2,0,0,0,0,'acme/lab','researcher',1772452800000);
INSERT INTO "hourly_rollups" VALUES('19cae6b6600-36ee80-b1237e9376ba8dbe8402511cb60e20e2','acme',500000000,0,0,0,0,0,0,0,'acme','writer',1772452800000);
INSERT INTO "hourly_rollups" VALUES('19c476c3600-36ee80-05ccb6272c4c29048dc37060b56041b0','acme',1000000000,0,0,0,0,0,0,0,'acme',NULL,1770724800000);
CREATE TABLE journal (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	operation TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	record_id TEXT, 
	details TEXT, 
	covers TEXT, 
	input_hash TEXT NOT NULL, 
	parent_hash TEXT, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "journal" VALUES('default',1,1772452800000,'default','create_signing_key','operator','lt4uoL0uohb5JA-C5a1RxVeKuUzSuXxhgRS9l5sQAl0','{"revokes_earlier":false}','{"signing_keys":{"lt4uoL0uohb5JA-C5a1RxVeKuUzSuXxhgRS9l5sQAl0":"f1a3e3916095927c3317483ed93be48f0fc171dc1c996c0503a84b1acdd4e271"}}','54e1a9d276bcad446342ae1e9a43dbc377b79f6efb1fc5f0dd654fdb14f3ad5e',NULL,'88459f08b742200351d282cd2c77ecb9e6fe526a757a6d060696b50d1b68b4a2');
INSERT INTO "journal" VALUES('acme',1,1772452800000,'acme','set_policy','key:admin:acme:','c6848d7993a44a241b422b076edf7ec8','{"escalate_when":{"cost_exceeds_usd":"20.00"},"max_cost_usd_per_period":"100.00","mode":"enforce","name":"monthly","period":"month","request_id":"43dbbf63e5bb4afd812fe247582c89f9","time_zone":"Asia/Kolkata","version":1,"warn_at_percent":72.5}','{"policies":{"c6848d7993a44a241b422b076edf7ec8":"16b646f3c81eb0ff9ec70285a5746040916f14f0c92d23d33ca752ce9d2ee038"}}','baee835555061ae3e9974be39824541341ac0d3472e2fe4a9e68f5e95455bf41',NULL,'14079c1ba58d934ba9cee24a1915ea64d39a04b6d16ba2280887700a9eef0ddf');
INSERT INTO "journal" VALUES('acme',2,1772452800000,'acme','set_policy','key:admin:acme:','e8167ff01df3b82354e75e8c6eedbb32','{"max_cost_usd_per_task":"30.00","mode":"enforce","name":"tasks","period":"month","request_id":"24ac4c7b4a3f42e3895509da42236ca6","time_zone":"UTC","version":1,"warn_at_percent":80.0}','{"policies":{"e8167ff01df3b82354e75e8c6eedbb32":"6e3dd5da41ddd43d41dc6c31760f64b17d45492d7d0c7df57a54d5111fc60630"}}','0e2de9cdb66710dd88e6c557f3e78a67a62a7f301cfade977c0e1963fd2f4ed9','14079c1ba58d934ba9cee24a1915ea64d39a04b6d16ba2280887700a9eef0ddf','f4797d272d2198479236681adeef0c39d96cb084d7a109cace39ec63008ed47a');
INSERT INTO "journal" VALUES('acme',3,1772452800000,'acme/lab','create_key','key:admin:acme:','key_05e7095bcb1fde3a','{"org_id":"acme/lab","request_id":"109d2e281b7d41e19e7e4081fa22d333","role":"agent"}','{"keys":{"key_05e7095bcb1fde3a":"854ea6ccc0a773f85ebcd74f7e76f8257f4e0c7b89a4047f2ae2b4ecd74f9671"}}','0bf32d44073e407f034b8f0321f31fb89a36469905b71f21d70bc595488ed351','f4797d272d2198479236681adeef0c39d96cb084d7a109cace39ec63008ed47a','53566d55afade66332938976be778e00d9119f4c92e57e576fa0ef3d28272806');
INSERT INTO "journal" VALUES('acme',4,1772452800000,'acme','set_price','key:admin:acme:','cc55907107c416d21dc8ca21c252ab76','{"input_mtok":"2.00","model":"house","output_mtok":"8.00","request_id":"29550c0d73b9471fb99715dc6db3b0d5","since":null,"version":1}','{"prices":{"cc55907107c416d21dc8ca21c252ab76":"83d505cf9732508665610ea93d6ef93fb849f3d70aaaf929ce8d8896699c4408"}}','1fa0ac07c30367dea4c46070fc7e77a10ddfa8fe960554d63cf297635b35caf7','53566d55afade66332938976be778e00d9119f4c92e57e576fa0ef3d28272806','e1a780454c0d1a488116c1e4b7b7636ea50c321c58d71613c87182e98e6e6c53');
INSERT INTO "journal" VALUES('acme',5,1772452800000,'acme','set_account','key:admin:acme:','04365a7a68f72c22bb71995154826e29','{"name":"main","provider":"openai","request_id":"5d295381cef54ce4af05bdb102098a06"}','{"accounts":{"04365a7a68f72c22bb71995154826e29":"f64a40e463d6ca45de92419f48ded210476342887d659113a25f3d91a9121abc"}}','5d572bb0a840f41daa50e985686403543f8ef2ff7449174b59de00935238ff6b','e1a780454c0d1a488116c1e4b7b7636ea50c321c58d71613c87182e98e6e6c53','c5a77fedc45baf3b2fe9a23e9934090a7248cc1f31819b30cfdd5895fb913406');
INSERT INTO "journal" VALUES('acme',6,1772452800000,'acme','publish_envelope','key:admin:acme:','7ca41fd1c97f8c5a388ea7482fba467a','{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","request_id":"c1c240c6ba2a49bfaf8d6fe234e6f10c","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Imx0NHVvTDB1b2hiNUpBLUM1YTFSeFZlS3VVelN1WHhoZ1JTOWw1c1FBbDAiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.zhL0W9kv7XuaWbA8ybn-7-s1UMqyqC-a7c0cTbd47Eqescw6GPPMs1Wa8rmXMzztFoBDXOS3mmraW1sSnVYOXw","type":"envelope","version":1}','{"policies":{"7ca41fd1c97f8c5a388ea7482fba467a":"f2c7abdd5918f4451a884708a6ff31a7374e9c8e29870d4ec71e6f589de9e95e"}}','45cac936aff3c75cdae90e900af3891eee36a41f410a5dd7a60e336d2296ceb8','c5a77fedc45baf3b2fe9a23e9934090a7248cc1f31819b30cfdd5895fb913406','2187cf10e64934054ad6be0e65acfd38f5e27555d850350c87794ad96a8b4bb6');
INSERT INTO "journal" VALUES('acme',7,1772452800000,'acme','emit','key:admin:acme:',NULL,'{"accepted":1,"duplicates":0,"request_id":"06dc4f63b226455d949aa53231bfeb9c"}','{"events":"c9a2cacadfd5276c6e48a8e8816fb664142d6562bb4ccf017552403d3cf6e5ae","postings":"dba7f76d8ce076c39244e128ca75f5b6946cc9b529ccbc55fc0b66bcf24a7e52"}','a16c5bb7d3e24db000e744dfd6225243aad49347be901cc98c9d080ccd978a4f','2187cf10e64934054ad6be0e65acfd38f5e27555d850350c87794ad96a8b4bb6','85661ac7ccc54a9c34d2a45ceb90d5a377261fb3fc19faf6f4a0d21246bc824f');
INSERT INTO "journal" VALUES('acme',8,1772452800000,'acme','emit','key:admin:acme:',NULL,'{"accepted":3,"duplicates":0,"request_id":"adeebe647ca245aaa8689ba2fd3202ea"}','{"amendments":{"c3f8fa04422f4697d91e32ff07128ae7":"c9f97fb22895a7bca3a498c059e7005d4039306462c916345e2164afff0e5b56"},"events":"6157cf82bf955ebbbb913bdb4f367b4322f5b284d2bbc20629ecf7592019717a","postings":"80a4a6ef45b47de4d71c4b38fe5c124bc3125063af43fb888fbf8e7938611eca"}','133737f7347a1ebb9d5c552d8c0fd0421b87457d88b523aace03e57b7536b594','85661ac7ccc54a9c34d2a45ceb90d5a377261fb3fc19faf6f4a0d21246bc824f','d63388db0bd6d815e50cb1435942dbeda00b04728045fc9599c519fa4b46c440');
INSERT INTO "journal" VALUES('acme',9,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b66001f159c7bcb397b12c26ee0','{"agent_id":"writer","cost_usd":"2.50","request_id":"kept","state":"held","task_id":"report"}','{"reservations":{"rsv_19cae6b66001f159c7bcb397b12c26ee0":"e539bb3ece83ce357720475e1b12a41edeb2c051879e86231e7f73d9d0bf7905"}}','4b8298538b60767f5cdb3f7eca0d46f1d152404cea40035d84b8741017ea9585','d63388db0bd6d815e50cb1435942dbeda00b04728045fc9599c519fa4b46c440','8d745141dd7fd9ad8307012f252f636a50e3191f8d6df734e2bcfab446884745');
INSERT INTO "journal" VALUES('acme',10,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b6600c1bb908d7f4ed047774036','{"cost_usd":"1.00","parent_reservation_id":"rsv_19cae6b66001f159c7bcb397b12c26ee0","request_id":"acec45b9c0614529b81cc9b9f8978e10","state":"held"}','{"reservations":{"rsv_19cae6b66001f159c7bcb397b12c26ee0":"2c4c4d1b5541014006e739fba50e5b873c0426af86df5260c468ae4b1fe2f731","rsv_19cae6b6600c1bb908d7f4ed047774036":"48e95efad06d09781442a529258068e85e86c3a6f6d7c8508a7e49e652f34133"}}','a06ff1a0ed116980a23df7dc301f3c4646c1700bd89d2d9863ab2d0ead5c8a61','8d745141dd7fd9ad8307012f252f636a50e3191f8d6df734e2bcfab446884745','4f0efc1bb6784a562d273a887e7112b6ba2df4e6a02800b970f9785c28c3c2ac');
INSERT INTO "journal" VALUES('acme',11,1772452800000,'acme','commit','key:admin:acme:','rsv_19cae6b6600c1bb908d7f4ed047774036','{"cost_usd":"0.75","request_id":"445ab9cfe0d74f51921a5148e0e835f0","state":"committed"}','{"postings":"77f1c1bee1e93e5af8bd186ba5892b0fe8bb0ce48a706eb4cca9aff0875c3260","reservations":{"rsv_19cae6b66001f159c7bcb397b12c26ee0":"1fdfafbb4c1b9b2ec232e0394408b74169585258a4b3fa02dc0825a4927a4e77","rsv_19cae6b6600c1bb908d7f4ed047774036":"086492dea63a06b96bde86a0c97662bd7950506c204863bde3afcea98947e421"}}','2a116fda7cc9b686c41c7b009e57599d74b88fb73be3df96b344789344d6824f','4f0efc1bb6784a562d273a887e7112b6ba2df4e6a02800b970f9785c28c3c2ac','f28483872a2e84326a4bdece46c8d37f94952f69c3188fe1464ef2383c76db52');
INSERT INTO "journal" VALUES('acme',12,1772452800000,'acme','correct','key:admin:acme:','rsv_19cae6b6600c1bb908d7f4ed047774036','{"after":{"cost_usd":"0.50"},"before":{"cost_usd":"0.75"},"reason":"a typo","request_id":"75680ef9d19345158e43e01afb4ce339"}','{"postings":"030f93a199703669b054fa16b03812f1696af1e3624e1f06b6f0283d5dc9bc72","reservations":{"rsv_19cae6b66001f159c7bcb397b12c26ee0":"d1957f0090f9ce166e837f781e056188d4136bffbd05796678fc2916651d76f5","rsv_19cae6b6600c1bb908d7f4ed047774036":"497094c19ddb7c3006d6f410e43d73c4e6902672bfcc22a712343690e7955619"}}','8deaead876b89634e7dac0efc88fa6f0ab24351f7a3c4945286029b44e9c35a7','f28483872a2e84326a4bdece46c8d37f94952f69c3188fe1464ef2383c76db52','14e365978089bb29ae999c1fd9e7e50975a6bd4f3394ec9009d98f0d51033554');
INSERT INTO "journal" VALUES('acme',13,1772452800000,'acme','budget_check','key:admin:acme:',NULL,'{"cost_usd":"1.00","recommended_action":"proceed","request_id":"6110641494564b1287e767249614a3e4"}','{"checks":"577dacf77b3274acb90ff526d02fc7c672fc67fe85290244a28274be84fc6182"}','f07e0aaeb1ca9bc3d9e012de878b6701c56ea8e56922f25d8a6805ce0a71091f','14e365978089bb29ae999c1fd9e7e50975a6bd4f3394ec9009d98f0d51033554','74fd9cb239b6fcebd4f843dba9aa6a4484056ae806ec1a183ebb63e6cc09ea10');
INSERT INTO "journal" VALUES('acme',14,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b66008a7141a905cdc99405394f','{"cost_usd":"25.00","request_id":"1a5160a7803e42a48b2b63715b27ebbb","state":"pending_approval"}','{"escalations":{"3bb6db647661fa641d0f4b2070141009":"9ab83d3f41c0d6671b8604f7b4ab81279b9f8cbb9bba961cadb35599aacaa179"},"reservations":{"rsv_19cae6b66008a7141a905cdc99405394f":"41c56cf6a11cd63077263ea687747cf63f8337d924e6b9427658bb4638f2c7e3"}}','075beb139c655a8af89ff727e8bdd99e77eed499476b0df87972cd95bd90a550','74fd9cb239b6fcebd4f843dba9aa6a4484056ae806ec1a183ebb63e6cc09ea10','5201f449217c1d9a7dda019a8c0d50e4cb49e9e0a4b4da4f4709e5519a0a7773');
INSERT INTO "journal" VALUES('acme',15,1772452800000,'acme','reconcile','key:admin:acme:','rec_19cae6b6600e51ff96665ccc257f6a09f','{"adjusted_usd":"1.00","billing_account":"main","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"c89b7569e2ac40009b8df2e3a08adfc773c9cb52997985b47ee42f62af36cf64"}],"request_id":"d49571c43e2f4bae9c25268712109011","total":{"billed_usd":"5.00","delta_usd":"1.00","recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}}','{"billed_days":{"ace052b4a8cc3a7cd5439c2aa381f7a0":"1155b4b71a238aeacc0d0cdf62cb58399f9c7fedf19f437cee93ad265c077818"},"postings":"7943e076f7c50a1af3c9ee665a448f9e0a089a1625e931b439f163720681dca8","reconciliations":{"rec_19cae6b6600e51ff96665ccc257f6a09f":"3b72c6784aa2c42066470bbcb5bf568597d2fa4699234c85a78833a1cdfc43dc"}}','5a8ec3247a73f9ca8c0969dd17889307fc9ec27d11c3239f265c37a797b66a18','5201f449217c1d9a7dda019a8c0d50e4cb49e9e0a4b4da4f4709e5519a0a7773','99437d78895bb8dca3ecaaa7e1ea6f792316d2351ba92c2802461adfe7b3872d');
INSERT INTO "journal" VALUES('acme',16,1772452800000,'acme','request_reservation','key:peer:acme:them','rsv_843ca1b271f5292abb06548dc4d78c31','{"authority_scope":"task:execute","currency":"USD","expires_at":"2026-03-02T18:00:00Z","from_operator":"them","max_amount":"3.00","period":"2026-03","request_id":"b3862873d1ff4b3c9043cd2f7c47688d","root_task_id":"task-123","state":"held","to_operator":"us"}','{"loans":{"rsv_843ca1b271f5292abb06548dc4d78c31":"f8fe4bbee103cea3e0d02b7d15a4c277b536b7b3b09d7df45a3c587477eb5f64"},"reservations":{"rsv_843ca1b271f5292abb06548dc4d78c31":"0def65f6f1dff384d16771d32a14687129cfd560d34fda694bfc736f3a32bed0"},"statements":{"714f085f582913a108b1adfd7dbc7d17":"bccab383d53cbcbd710aa646a16e0f051a71745e729312fdd964cca3b082f7bb"}}','a63a146306e6d224eadbc59cf2af5cb341ae5efad3178aefdd8ebe947324add9','99437d78895bb8dca3ecaaa7e1ea6f792316d2351ba92c2802461adfe7b3872d','d5ee170facb8f2122664adf5ece3b384bec4182327692429426b2bb202939dea');
CREATE TABLE keys (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	secret_hash TEXT NOT NULL, 
	role TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	operator_id TEXT, 
	label TEXT, 
	created_at BIGINT NOT NULL, 
	revoked_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "keys" VALUES('key_05e7095bcb1fde3a','acme',3,'5b38dd2113bcf581e0aa2de88fb60ca5c9339219da23c0c9279175e9582cf557','agent','acme/lab',NULL,NULL,NULL,1772452800000,NULL);
CREATE TABLE loans (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	peer TEXT NOT NULL, 
	lent BOOLEAN NOT NULL, 
	request TEXT, 
	task_id TEXT NOT NULL, 
	task_fingerprint TEXT, 
	created_at BIGINT NOT NULL, 
	decide_by BIGINT NOT NULL, 
	record TEXT, 
	signature TEXT, 
	envelope TEXT, 
	cap_check TEXT, 
	billed TEXT, 
	stalls_at BIGINT, 
	silent BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "loans" VALUES('rsv_843ca1b271f5292abb06548dc4d78c31','acme',16,'acme','them',1,'{"authority_scope":"task:execute","currency":"USD","expires_at":"2026-03-02T18:00:00Z","from_operator":"them","max_amount":"3.00","period":"2026-03","request_id":"b3862873d1ff4b3c9043cd2f7c47688d","root_task_id":"task-123","to_operator":"us"}','dee55eccf49092a466fbb50c7af3f9a6',NULL,1772452800000,1772474400000,'{"authority_scope":"task:execute","cap_check":"fits","currency":"USD","envelope":{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","name":"shared","version":1},"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","held_amount":"3.00","issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","max_amount":"3.00","period":"2026-03","request_id":"b3862873d1ff4b3c9043cd2f7c47688d","requested_at":"2026-03-02T12:00:00.000Z","reservation_id":"rsv_843ca1b271f5292abb06548dc4d78c31","root_task_id":"task-123","state":"held","to_operator":"us","type":"acceptance","version":1}','eyJhbGciOiJFUzI1NiIsImtpZCI6Imx0NHVvTDB1b2hiNUpBLUM1YTFSeFZlS3VVelN1WHhoZ1JTOWw1c1FBbDAiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJuYW1lIjoic2hhcmVkIiwidmVyc2lvbiI6MX0sImV4cGlyZXNfYXQiOiIyMDI2LTAzLTAyVDE4OjAwOjAwWiIsImZyb21fb3BlcmF0b3IiOiJ0aGVtIiwiaGVsZF9hbW91bnQiOiIzLjAwIiwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJtYXhfYW1vdW50IjoiMy4wMCIsInBlcmlvZCI6IjIwMjYtMDMiLCJyZXF1ZXN0X2lkIjoiYjM4NjI4NzNkMWZmNGIzYzkwNDNjZDJmN2M0NzY4OGQiLCJyZXF1ZXN0ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJyZXNlcnZhdGlvbl9pZCI6InJzdl84NDNjYTFiMjcxZjUyOTJhYmIwNjU0OGRjNGQ3OGMzMSIsInJvb3RfdGFza19pZCI6InRhc2stMTIzIiwic3RhdGUiOiJoZWxkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJhY2NlcHRhbmNlIiwidmVyc2lvbiI6MX0.qs7cuXkW9VH1WfPSR2EsC0l_DVyBDE65Mn1_7LXQxg7jWQyHOpMxfAp3Hz__DqNNMZGyiLOomB5FeqT67YRC5A','{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Imx0NHVvTDB1b2hiNUpBLUM1YTFSeFZlS3VVelN1WHhoZ1JTOWw1c1FBbDAiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.zhL0W9kv7XuaWbA8ybn-7-s1UMqyqC-a7c0cTbd47Eqescw6GPPMs1Wa8rmXMzztFoBDXOS3mmraW1sSnVYOXw","type":"envelope","version":1}','{"limits":[{"held":"2.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"3.00","resets_at":"2026-03-31T18:30:00Z","spent":"0.5028001","status":"ok"},{"held":"2.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"3.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5028001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":"3.00","resets_at":null,"spent":"0.00","status":"ok","task_id":"task-123"}],"result":"fits"}',NULL,NULL,0);
CREATE TABLE orgs (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "orgs" VALUES('acme/lab','acme');
CREATE TABLE outbox (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	payload TEXT, 
	created_at BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	attempts BIGINT NOT NULL, 
	last_error TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "outbox" VALUES('36d7a4158c1247c253d25a3bfdde3e5a','acme','escalation','4f3eb92956e9cb866a855878cab964b3',1,'{"action":"escalate","id":"3bb6db647661fa641d0f4b2070141009"}',1772452800000,1772452800000,0,NULL);
CREATE TABLE peers (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	url TEXT, 
	sealed TEXT, 
	keys TEXT, 
	retired_keys TEXT, 
	dropped_keys TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE policies (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	terms TEXT, 
	top_ups TEXT, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "policies" VALUES('c6848d7993a44a241b422b076edf7ec8','acme',1,'acme','monthly','policy',1,'{"escalate_when":{"cost_exceeds_usd":"20.00"},"max_cost_usd_per_period":"100.00","mode":"enforce","period":"month","time_zone":"Asia/Kolkata","warn_at_percent":72.5}',NULL,1772452800000,'key:admin:acme:');
INSERT INTO "policies" VALUES('e8167ff01df3b82354e75e8c6eedbb32','acme',2,'acme','tasks','policy',1,'{"max_cost_usd_per_task":"30.00","mode":"enforce","period":"month","time_zone":"UTC","warn_at_percent":80.0}',NULL,1772452800000,'key:admin:acme:');
INSERT INTO "policies" VALUES('7ca41fd1c97f8c5a388ea7482fba467a','acme',6,'acme','shared','envelope',1,'{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Imx0NHVvTDB1b2hiNUpBLUM1YTFSeFZlS3VVelN1WHhoZ1JTOWw1c1FBbDAiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.zhL0W9kv7XuaWbA8ybn-7-s1UMqyqC-a7c0cTbd47Eqescw6GPPMs1Wa8rmXMzztFoBDXOS3mmraW1sSnVYOXw","type":"envelope","version":1}',NULL,1772452800000,'key:admin:acme:');
CREATE TABLE postings (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	loan_id TEXT, 
	from_operator TEXT, 
	to_operator TEXT, 
	envelope TEXT, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	event_id TEXT, 
	reservation_id TEXT, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "postings" VALUES('acme',2,7,'acme','Zoë 🤖
',NULL,NULL,'run-1','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,100,7,0,1,0,0,0,0,'6a2979d0c9aef42415dfe8cffa5aa336',NULL);
INSERT INTO "postings" VALUES('acme',6,8,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan','openai',NULL,NULL,NULL,1770717600000,NULL,NULL,NULL,NULL,4000000000,0,0,1,0,0,0,0,'6a2979d0c9ae6702c929f1a13ab47a59',NULL);
INSERT INTO "postings" VALUES('acme',7,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,NULL,NULL,NULL,NULL,2800000,1100,0,1,0,0,0,0,'c3f8fa04422f59e35aa6cc7a23ea7b58',NULL);
INSERT INTO "postings" VALUES('acme',8,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,NULL,NULL,NULL,NULL,0,0,0,1,0,0,0,0,'c3f8fa04422f4697d91e32ff07128ae7',NULL);
INSERT INTO "postings" VALUES('acme',9,11,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,750000000,0,0,0,0,0,0,0,NULL,'rsv_19cae6b6600c1bb908d7f4ed047774036');
INSERT INTO "postings" VALUES('acme',10,12,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,-250000000,0,0,0,0,0,0,0,NULL,'rsv_19cae6b6600c1bb908d7f4ed047774036');
INSERT INTO "postings" VALUES('acme',12,15,'acme',NULL,NULL,NULL,NULL,NULL,NULL,'openai',NULL,'main',NULL,1770724800000,NULL,NULL,NULL,NULL,1000000000,0,0,0,0,0,0,0,NULL,NULL);
CREATE TABLE prices (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	model TEXT NOT NULL, 
	since BIGINT, 
	version BIGINT NOT NULL, 
	terms TEXT, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "prices" VALUES('cc55907107c416d21dc8ca21c252ab76','acme',4,'acme','house',NULL,1,'{"input_mtok":"2.00","model":"house","output_mtok":"8.00"}',1772452800000,'key:admin:acme:');
CREATE TABLE push_configs (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE reconciliations (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	billing_account TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	result TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "reconciliations" VALUES('rec_19cae6b6600e51ff96665ccc257f6a09f','acme',15,'acme','main',1772452800000,'{"adjusted_usd":"1.00","applied":true,"billing_account":"main","buckets":[{"applied":true,"billed_usd":"5.00","closed":true,"day":"2026-02-10","delta_usd":"1.00","model":null,"recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}],"created_at":"2026-03-02T12:00:00Z","created_by":"key:admin:acme:","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"c89b7569e2ac40009b8df2e3a08adfc773c9cb52997985b47ee42f62af36cf64"}],"org_id":"acme","reconciliation_id":"rec_19cae6b6600e51ff96665ccc257f6a09f","status":"underreported","total":{"billed_usd":"5.00","delta_usd":"1.00","recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}}');
CREATE TABLE reservations (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	loan_id TEXT, 
	from_operator TEXT, 
	to_operator TEXT, 
	envelope TEXT, 
	parent_id TEXT, 
	state TEXT NOT NULL, 
	reason TEXT, 
	status TEXT, 
	escalation_id TEXT, 
	granted BOOLEAN NOT NULL, 
	late BOOLEAN NOT NULL, 
	price TEXT, 
	grantees TEXT, 
	pointers TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	committed_at BIGINT, 
	reserved_cost BIGINT, 
	reserved_tokens BIGINT, 
	reserved_compute_ms BIGINT, 
	commit_cost BIGINT, 
	commit_tokens BIGINT, 
	commit_compute_ms BIGINT, 
	beneath_cost BIGINT NOT NULL, 
	beneath_tokens BIGINT NOT NULL, 
	beneath_compute_ms BIGINT NOT NULL, 
	nested_cost BIGINT NOT NULL, 
	nested_tokens BIGINT NOT NULL, 
	nested_compute_ms BIGINT NOT NULL, 
	priced_parts BIGINT NOT NULL, 
	unpriced_parts BIGINT NOT NULL, 
	estimated_parts BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT holds_are_open CHECK (state != 'held' OR (granted AND ended_at IS NULL)), 
	CONSTRAINT reservations_never_negative CHECK (reserved_cost >= 0 AND reserved_tokens >= 0 AND reserved_compute_ms >= 0 AND commit_cost >= 0 AND commit_tokens >= 0 AND commit_compute_ms >= 0 AND beneath_cost >= 0 AND beneath_tokens >= 0 AND beneath_compute_ms >= 0 AND nested_cost >= 0 AND nested_tokens >= 0 AND nested_compute_ms >= 0)
);
INSERT INTO "reservations" VALUES('rsv_19cae6b66001f159c7bcb397b12c26ee0','acme',12,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,NULL,'held',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1772452800000,1772453100000,NULL,NULL,2500000000,NULL,NULL,NULL,NULL,NULL,500000000,0,0,0,0,0,1,0,0);
INSERT INTO "reservations" VALUES('rsv_19cae6b6600c1bb908d7f4ed047774036','acme',12,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,'rsv_19cae6b66001f159c7bcb397b12c26ee0','committed',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1772452800000,1772453100000,1772452800000,1772452800000,1000000000,NULL,NULL,500000000,NULL,NULL,0,0,0,0,0,0,0,0,0);
INSERT INTO "reservations" VALUES('rsv_19cae6b66008a7141a905cdc99405394f','acme',14,'acme',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,NULL,'pending_approval',NULL,NULL,'019cae6b-6600-71e6-b6cc-bcfbf4422bff',0,0,NULL,NULL,NULL,1772452800000,1772456400000,NULL,NULL,25000000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0);
INSERT INTO "reservations" VALUES('rsv_843ca1b271f5292abb06548dc4d78c31','acme',16,'acme',NULL,NULL,'task-123',NULL,NULL,'task:execute',NULL,NULL,NULL,NULL,1772452800000,'rsv_843ca1b271f5292abb06548dc4d78c31','them',NULL,'shared',NULL,'held',NULL,'accepted',NULL,1,0,NULL,NULL,NULL,1772452800000,1772474400000,NULL,NULL,3000000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0);
CREATE TABLE rollups (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rollups" VALUES('19cae6b6600-dbba0-1369218065710350270556e91c4d2edf','acme',100,7,0,1,0,0,0,0,'acme','Zoë 🤖
',1772452800000);
INSERT INTO "rollups" VALUES('19c46fe5900-dbba0-12699f753d3a5e4ad2975c46018acb0b','acme',4000000000,0,0,1,0,0,0,0,'acme','researcher',1770717600000);
INSERT INTO "rollups" VALUES('19cae6b6600-dbba0-c2f6cb971913240ab77104bac78bfb1c','acme',2800000,1100,0,2,0,0,0,0,'acme/lab','researcher',1772452800000);
INSERT INTO "rollups" VALUES('19cae6b6600-dbba0-b1237e9376ba8dbe8402511cb60e20e2','acme',500000000,0,0,0,0,0,0,0,'acme','writer',1772452800000);
INSERT INTO "rollups" VALUES('19c476c3600-dbba0-05ccb6272c4c29048dc37060b56041b0','acme',1000000000,0,0,0,0,0,0,0,'acme',NULL,1770724800000);
CREATE TABLE sessions (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signing_keys (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	jwk TEXT, 
	sealed TEXT, 
	chain TEXT, 
	created_at BIGINT NOT NULL, 
	revoked BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "signing_keys" VALUES('lt4uoL0uohb5JA-C5a1RxVeKuUzSuXxhgRS9l5sQAl0','default',1,'{"alg":"ES256","crv":"P-256","kid":"lt4uoL0uohb5JA-C5a1RxVeKuUzSuXxhgRS9l5sQAl0","kty":"EC","use":"sig","x":"dolB341DZcbDR_8eIDu3RLe46BdzlWOrlf_rsbVbDQ8","y":"DZrJXdIDIEC3bwgNeit42Cm26BIVOXz_l4qIgxWPwkc"}','gAAAAABrL3l_cYJFg1EYVBYRhO8NyE6l8E5hc7THaOYB9uhCmr44-eSDLNALyL_l-XXw--iHFXyes9-9H-wu59Qirlg2vPnztKyabYSpQrr2K0vY1Vo8-rT1LyUnpEhepOibt5AeSHV3oTuONF3YsMLs0DsI778exct7GQVeWs1L0EaZtWWUAkE6ETYEOTlWTSXU-1B5UrHQHhbKy5ur_itBUE36grz2Fgmc3UeM88XDzAI30YAGGD192wY4BiTt7e4JPkiUdUJ56ZpZgvX2OcW-hq-TJv7T_QUD5mu8MjSx_U_35-NcubBBV5MGL0movOCdMNU-7sfC','[]',1772452800000,0);
CREATE TABLE spendbook_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT spendbook_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "spendbook_version" VALUES('0001');
CREATE TABLE statements (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	subject TEXT NOT NULL, 
	issuer TEXT NOT NULL, 
	type TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	record TEXT, 
	signature TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statements" VALUES('714f085f582913a108b1adfd7dbc7d17','acme',16,'rsv_843ca1b271f5292abb06548dc4d78c31','us','acceptance',1,'{"authority_scope":"task:execute","cap_check":"fits","currency":"USD","envelope":{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","name":"shared","version":1},"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","held_amount":"3.00","issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","max_amount":"3.00","period":"2026-03","request_id":"b3862873d1ff4b3c9043cd2f7c47688d","requested_at":"2026-03-02T12:00:00.000Z","reservation_id":"rsv_843ca1b271f5292abb06548dc4d78c31","root_task_id":"task-123","state":"held","to_operator":"us","type":"acceptance","version":1}','eyJhbGciOiJFUzI1NiIsImtpZCI6Imx0NHVvTDB1b2hiNUpBLUM1YTFSeFZlS3VVelN1WHhoZ1JTOWw1c1FBbDAiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJuYW1lIjoic2hhcmVkIiwidmVyc2lvbiI6MX0sImV4cGlyZXNfYXQiOiIyMDI2LTAzLTAyVDE4OjAwOjAwWiIsImZyb21fb3BlcmF0b3IiOiJ0aGVtIiwiaGVsZF9hbW91bnQiOiIzLjAwIiwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJtYXhfYW1vdW50IjoiMy4wMCIsInBlcmlvZCI6IjIwMjYtMDMiLCJyZXF1ZXN0X2lkIjoiYjM4NjI4NzNkMWZmNGIzYzkwNDNjZDJmN2M0NzY4OGQiLCJyZXF1ZXN0ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJyZXNlcnZhdGlvbl9pZCI6InJzdl84NDNjYTFiMjcxZjUyOTJhYmIwNjU0OGRjNGQ3OGMzMSIsInJvb3RfdGFza19pZCI6InRhc2stMTIzIiwic3RhdGUiOiJoZWxkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJhY2NlcHRhbmNlIiwidmVyc2lvbiI6MX0.qs7cuXkW9VH1WfPSR2EsC0l_DVyBDE65Mn1_7LXQxg7jWQyHOpMxfAp3Hz__DqNNMZGyiLOomB5FeqT67YRC5A',1772452800000);
CREATE TABLE tasks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	service TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	context_id TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	operation TEXT NOT NULL, 
	record_id TEXT, 
	state TEXT NOT NULL, 
	summary TEXT, 
	result TEXT, 
	updated_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "tasks" VALUES('7c07a2c36e0bac186617717f3d060f59','acme','telemetry','key:admin:acme:','7c07a2c36e0bac186617717f3d060f59','baee835555061ae3e9974be39824541341ac0d3472e2fe4a9e68f5e95455bf41','set_policy','c6848d7993a44a241b422b076edf7ec8','completed','Policy ''monthly'' of acme is at version 1.','{"escalate_when":{"cost_exceeds_usd":"20.00"},"limits":[{"held":"0.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":0.0,"policy":"monthly","policy_version":1,"remaining":"100.00","requested":null,"resets_at":"2026-03-31T18:30:00Z","spent":"0.00","status":"ok"}],"max_cost_usd_per_period":"100.00","mode":"enforce","name":"monthly","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"14079c1ba58d934ba9cee24a1915ea64d39a04b6d16ba2280887700a9eef0ddf","sequence":1},"time_zone":"Asia/Kolkata","updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:","version":1,"warn_at_percent":72.5,"warnings":["No key or spend matches this policy yet; check the names in it"]}',1772452800000);
INSERT INTO "tasks" VALUES('bb98661dee2578fd7b348a7963228171','acme','telemetry','key:admin:acme:','bb98661dee2578fd7b348a7963228171','0e2de9cdb66710dd88e6c557f3e78a67a62a7f301cfade977c0e1963fd2f4ed9','set_policy','e8167ff01df3b82354e75e8c6eedbb32','completed','Policy ''tasks'' of acme is at version 1.','{"limits":[{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":null,"resets_at":null,"spent":"0.00","status":"ok"}],"max_cost_usd_per_task":"30.00","mode":"enforce","name":"tasks","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"f4797d272d2198479236681adeef0c39d96cb084d7a109cace39ec63008ed47a","sequence":2},"time_zone":"UTC","updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:","version":1,"warn_at_percent":80.0,"warnings":["No key or spend matches this policy yet; check the names in it"]}',1772452800000);
INSERT INTO "tasks" VALUES('6b0fc88d7d88c59f3c5685f4e27f825e','acme','telemetry','key:admin:acme:','6b0fc88d7d88c59f3c5685f4e27f825e','0bf32d44073e407f034b8f0321f31fb89a36469905b71f21d70bc595488ed351','create_key','key_05e7095bcb1fde3a','completed','Key key_05e7095bcb1fde3a is active.','{"created_at":"2026-03-02T12:00:00Z","key_id":"key_05e7095bcb1fde3a","org_id":"acme/lab","receipt":{"book":"acme","hash":"53566d55afade66332938976be778e00d9119f4c92e57e576fa0ef3d28272806","sequence":3},"revoked_at":null,"role":"agent"}',1772452800000);
INSERT INTO "tasks" VALUES('4c534a67073ffa2da4d1e52520e203c3','acme','telemetry','key:admin:acme:','4c534a67073ffa2da4d1e52520e203c3','1fa0ac07c30367dea4c46070fc7e77a10ddfa8fe960554d63cf297635b35caf7','set_price','cc55907107c416d21dc8ca21c252ab76','completed','The price of ''house'' in acme is at version 1.','{"input_mtok":"2.00","model":"house","org_id":"acme","output_mtok":"8.00","price_id":"cc55907107c416d21dc8ca21c252ab76","receipt":{"book":"acme","hash":"e1a780454c0d1a488116c1e4b7b7636ea50c321c58d71613c87182e98e6e6c53","sequence":4},"since":null,"updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:","version":1}',1772452800000);
INSERT INTO "tasks" VALUES('d9780a735d7fc56450d2065d4fb8d4a8','acme','telemetry','key:admin:acme:','d9780a735d7fc56450d2065d4fb8d4a8','5d572bb0a840f41daa50e985686403543f8ef2ff7449174b59de00935238ff6b','set_account','04365a7a68f72c22bb71995154826e29','completed','''main'' is an account of acme with openai.','{"name":"main","operator_id":"us","org_id":"acme","provider":"openai","receipt":{"book":"acme","hash":"c5a77fedc45baf3b2fe9a23e9934090a7248cc1f31819b30cfdd5895fb913406","sequence":5},"updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:"}',1772452800000);
INSERT INTO "tasks" VALUES('6403c495aeb80ebdbe46aaef87d5db23','acme','telemetry','key:admin:acme:','6403c495aeb80ebdbe46aaef87d5db23','45cac936aff3c75cdae90e900af3891eee36a41f410a5dd7a60e336d2296ceb8','publish_envelope','7ca41fd1c97f8c5a388ea7482fba467a','completed','Envelope ''shared'' of acme is at version 1.','{"approved_at":"2026-03-02T12:00:00Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","limits":[{"held":"0.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":0.0,"policy":"shared","policy_version":1,"remaining":"80.00","requested":null,"resets_at":"2026-04-01T00:00:00Z","spent":"0.00","status":"ok"}],"name":"shared","operator_id":"us","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"2187cf10e64934054ad6be0e65acfd38f5e27555d850350c87794ad96a8b4bb6","sequence":6},"reserved_first_share":null,"share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Imx0NHVvTDB1b2hiNUpBLUM1YTFSeFZlS3VVelN1WHhoZ1JTOWw1c1FBbDAiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.zhL0W9kv7XuaWbA8ybn-7-s1UMqyqC-a7c0cTbd47Eqescw6GPPMs1Wa8rmXMzztFoBDXOS3mmraW1sSnVYOXw","version":1}',1772452800000);
INSERT INTO "tasks" VALUES('36d8b815639b28f9206af8e42d23ec3b','acme','telemetry','key:admin:acme:','36d8b815639b28f9206af8e42d23ec3b','a16c5bb7d3e24db000e744dfd6225243aad49347be901cc98c9d080ccd978a4f','emit',NULL,'completed','Accepted 1 event; 0 duplicates, 0 rejected.','{"accepted":1,"duplicates":0,"receipt":{"book":"acme","hash":"85661ac7ccc54a9c34d2a45ceb90d5a377261fb3fc19faf6f4a0d21246bc824f","sequence":7},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('1a271b34d8a50e28adced80cbd164b16','acme','telemetry','key:admin:acme:','1a271b34d8a50e28adced80cbd164b16','133737f7347a1ebb9d5c552d8c0fd0421b87457d88b523aace03e57b7536b594','emit',NULL,'completed','Accepted 3 events; 0 duplicates, 0 rejected.','{"accepted":3,"duplicates":0,"receipt":{"book":"acme","hash":"d63388db0bd6d815e50cb1435942dbeda00b04728045fc9599c519fa4b46c440","sequence":8},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('5b8e7ce53e93e01a6a4c78b6a382c09c','acme','telemetry','key:admin:acme:','5b8e7ce53e93e01a6a4c78b6a382c09c','4b8298538b60767f5cdb3f7eca0d46f1d152404cea40035d84b8741017ea9585','reserve','rsv_19cae6b66001f159c7bcb397b12c26ee0','completed','Reservation rsv_19cae6b66001f159c7bcb397b12c26ee0 for $2.50 is held.','{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"limits":[{"held":"2.50","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"2.50","resets_at":"2026-03-31T18:30:00Z","spent":"0.0028001","status":"ok"},{"held":"2.50","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"2.50","resets_at":"2026-04-01T00:00:00Z","spent":"0.0028001","status":"ok"},{"held":"2.50","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":8.33,"policy":"tasks","policy_version":1,"remaining":"27.50","requested":"2.50","resets_at":null,"spent":"0.00","status":"ok","task_id":"report"}],"org_id":"acme","overrun_usd":"0.00","receipt":{"book":"acme","hash":"8d745141dd7fd9ad8307012f252f636a50e3191f8d6df734e2bcfab446884745","sequence":9},"remaining":{"cost_usd":"2.50"},"reservation_id":"rsv_19cae6b66001f159c7bcb397b12c26ee0","reserved":{"cost_usd":"2.50"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","task_id":"report"}',1772452800000);
INSERT INTO "tasks" VALUES('bd500d1c7c84681648b76a2b8e4a5f66','acme','telemetry','key:admin:acme:','bd500d1c7c84681648b76a2b8e4a5f66','a06ff1a0ed116980a23df7dc301f3c4646c1700bd89d2d9863ab2d0ead5c8a61','reserve','rsv_19cae6b6600c1bb908d7f4ed047774036','completed','Reservation rsv_19cae6b6600c1bb908d7f4ed047774036 for $1.00 is held.','{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"limits":[{"held":"1.00","limit":"parent_cost_usd","max":"2.50","org_id":"acme","percent_used":40.0,"policy":null,"policy_version":null,"remaining":"1.50","requested":"1.00","resets_at":null,"spent":"0.00","status":"ok"}],"org_id":"acme","overrun_usd":"0.00","parent_reservation_id":"rsv_19cae6b66001f159c7bcb397b12c26ee0","receipt":{"book":"acme","hash":"4f0efc1bb6784a562d273a887e7112b6ba2df4e6a02800b970f9785c28c3c2ac","sequence":10},"remaining":{"cost_usd":"1.00"},"reservation_id":"rsv_19cae6b6600c1bb908d7f4ed047774036","reserved":{"cost_usd":"1.00"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","task_id":"report"}',1772452800000);
INSERT INTO "tasks" VALUES('b8c9004176df45fd45879d5f38f51ff4','acme','telemetry','key:admin:acme:','b8c9004176df45fd45879d5f38f51ff4','2a116fda7cc9b686c41c7b009e57599d74b88fb73be3df96b344789344d6824f','commit','rsv_19cae6b6600c1bb908d7f4ed047774036','completed','Reservation rsv_19cae6b6600c1bb908d7f4ed047774036 at $0.75 is committed.','{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"org_id":"acme","overrun_usd":"0.00","parent_reservation_id":"rsv_19cae6b66001f159c7bcb397b12c26ee0","receipt":{"book":"acme","hash":"f28483872a2e84326a4bdece46c8d37f94952f69c3188fe1464ef2383c76db52","sequence":11},"remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b6600c1bb908d7f4ed047774036","reserved":{"cost_usd":"1.00"},"spent":{"compute_ms":0,"cost_usd":"0.75","tokens":0},"state":"committed","task_id":"report"}',1772452800000);
INSERT INTO "tasks" VALUES('d544950b59d5f11f4c8d29b57cdd3fb7','acme','telemetry','key:admin:acme:','d544950b59d5f11f4c8d29b57cdd3fb7','8deaead876b89634e7dac0efc88fa6f0ab24351f7a3c4945286029b44e9c35a7','correct','rsv_19cae6b6600c1bb908d7f4ed047774036','completed','Corrected the reservation.','{"receipt":{"book":"acme","hash":"14e365978089bb29ae999c1fd9e7e50975a6bd4f3394ec9009d98f0d51033554","sequence":12},"reservation":{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"org_id":"acme","overrun_usd":"0.00","parent_reservation_id":"rsv_19cae6b66001f159c7bcb397b12c26ee0","remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b6600c1bb908d7f4ed047774036","reserved":{"cost_usd":"1.00"},"spent":{"compute_ms":0,"cost_usd":"0.50","tokens":0},"state":"committed","task_id":"report"}}',1772452800000);
INSERT INTO "tasks" VALUES('9c2daebf74b2d726237c7c6f5a5bf5c2','acme','telemetry','key:admin:acme:','9c2daebf74b2d726237c7c6f5a5bf5c2','f07e0aaeb1ca9bc3d9e012de878b6701c56ea8e56922f25d8a6805ce0a71091f','budget_check',NULL,'completed','Proceed: 3 limits checked.','{"approaching":false,"exceeded":false,"limits":[{"held":"2.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"1.00","resets_at":"2026-03-31T18:30:00Z","spent":"0.5028001","status":"ok"},{"held":"2.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"1.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5028001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":"1.00","resets_at":null,"spent":"0.00","status":"ok","task_id":"rsv_19cae6b6600671fb62da13a994ac92f0c"}],"receipt":{"book":"acme","hash":"74fd9cb239b6fcebd4f843dba9aa6a4484056ae806ec1a183ebb63e6cc09ea10","sequence":13},"recommended_action":"proceed"}',1772452800000);
INSERT INTO "tasks" VALUES('074e5da90ad8767a75f30248ef5170a8','acme','telemetry','key:admin:acme:','074e5da90ad8767a75f30248ef5170a8','075beb139c655a8af89ff727e8bdd99e77eed499476b0df87972cd95bd90a550','reserve','rsv_19cae6b66008a7141a905cdc99405394f','auth_required','Reservation rsv_19cae6b66008a7141a905cdc99405394f for $25.00 is pending approval: a person decides on escalation 019cae6b-6600-71e6-b6cc-bcfbf4422bff.','{"created_at":"2026-03-02T12:00:00Z","escalation_id":"019cae6b-6600-71e6-b6cc-bcfbf4422bff","estimated":false,"expires_at":"2026-03-02T13:00:00Z","late":false,"limits":[{"held":"2.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"25.00","resets_at":"2026-03-31T18:30:00Z","spent":"0.5028001","status":"ok"},{"held":"2.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"25.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5028001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":"25.00","resets_at":null,"spent":"0.00","status":"approaching","task_id":"rsv_19cae6b66008a7141a905cdc99405394f"}],"org_id":"acme","overrun_usd":"0.00","receipt":{"book":"acme","hash":"5201f449217c1d9a7dda019a8c0d50e4cb49e9e0a4b4da4f4709e5519a0a7773","sequence":14},"remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b66008a7141a905cdc99405394f","reserved":{"cost_usd":"25.00"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"pending_approval"}',1772452800000);
INSERT INTO "tasks" VALUES('acabbd21ea9e491d3de9773dea0733b3','acme','telemetry','key:admin:acme:','acabbd21ea9e491d3de9773dea0733b3','5a8ec3247a73f9ca8c0969dd17889307fc9ec27d11c3239f265c37a797b66a18','reconcile','rec_19cae6b6600e51ff96665ccc257f6a09f','completed','Billed $5.00, recorded $4.00: underreported. Applied: spend moved by $1.00.','{"adjusted_usd":"1.00","applied":true,"billing_account":"main","buckets":[{"applied":true,"billed_usd":"5.00","closed":true,"day":"2026-02-10","delta_usd":"1.00","model":null,"recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}],"created_at":"2026-03-02T12:00:00Z","created_by":"key:admin:acme:","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"c89b7569e2ac40009b8df2e3a08adfc773c9cb52997985b47ee42f62af36cf64"}],"org_id":"acme","receipt":{"book":"acme","hash":"99437d78895bb8dca3ecaaa7e1ea6f792316d2351ba92c2802461adfe7b3872d","sequence":15},"reconciliation_id":"rec_19cae6b6600e51ff96665ccc257f6a09f","status":"underreported","total":{"billed_usd":"5.00","delta_usd":"1.00","recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}}',1772452800000);
INSERT INTO "tasks" VALUES('dee55eccf49092a466fbb50c7af3f9a6','acme','telemetry','key:peer:acme:them','dee55eccf49092a466fbb50c7af3f9a6','a63a146306e6d224eadbc59cf2af5cb341ae5efad3178aefdd8ebe947324add9','request_reservation','rsv_843ca1b271f5292abb06548dc4d78c31','completed','Reservation rsv_843ca1b271f5292abb06548dc4d78c31 for $3.00 is held.','{"authority_scope":"task:execute","created_at":"2026-03-02T12:00:00Z","currency":"USD","envelope":"shared","estimated":false,"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","late":false,"max_amount":"3.00","operation":"task:execute","org_id":"acme","overrun_usd":"0.00","period":"2026-03","receipt":{"book":"acme","hash":"d5ee170facb8f2122664adf5ece3b384bec4182327692429426b2bb202939dea","sequence":16},"remaining":{"cost_usd":"3.00"},"request_id":"b3862873d1ff4b3c9043cd2f7c47688d","reservation_id":"rsv_843ca1b271f5292abb06548dc4d78c31","reserved":{"cost_usd":"3.00"},"root_task_id":"task-123","signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Imx0NHVvTDB1b2hiNUpBLUM1YTFSeFZlS3VVelN1WHhoZ1JTOWw1c1FBbDAiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJuYW1lIjoic2hhcmVkIiwidmVyc2lvbiI6MX0sImV4cGlyZXNfYXQiOiIyMDI2LTAzLTAyVDE4OjAwOjAwWiIsImZyb21fb3BlcmF0b3IiOiJ0aGVtIiwiaGVsZF9hbW91bnQiOiIzLjAwIiwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJtYXhfYW1vdW50IjoiMy4wMCIsInBlcmlvZCI6IjIwMjYtMDMiLCJyZXF1ZXN0X2lkIjoiYjM4NjI4NzNkMWZmNGIzYzkwNDNjZDJmN2M0NzY4OGQiLCJyZXF1ZXN0ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJyZXNlcnZhdGlvbl9pZCI6InJzdl84NDNjYTFiMjcxZjUyOTJhYmIwNjU0OGRjNGQ3OGMzMSIsInJvb3RfdGFza19pZCI6InRhc2stMTIzIiwic3RhdGUiOiJoZWxkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJhY2NlcHRhbmNlIiwidmVyc2lvbiI6MX0.qs7cuXkW9VH1WfPSR2EsC0l_DVyBDE65Mn1_7LXQxg7jWQyHOpMxfAp3Hz__DqNNMZGyiLOomB5FeqT67YRC5A","spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","status":"accepted","task_id":"task-123","to_operator":"us"}',1772452800000);
CREATE TABLE webhooks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	sealed TEXT, 
	PRIMARY KEY (id)
);
CREATE UNIQUE INDEX accounts_by_name ON accounts (book, name);
CREATE INDEX cases_by_time ON cases (book, created_at);
CREATE INDEX cases_open ON cases (expires_at) WHERE ended_at IS NULL;
CREATE INDEX checks_by_time ON checks (book, at);
CREATE INDEX checks_by_trace ON checks (book, trace_id);
CREATE INDEX counters_by_series ON counters (series, window_start);
CREATE INDEX escalations_by_time ON escalations (book, created_at);
CREATE INDEX escalations_by_trace ON escalations (book, trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX escalations_open ON escalations (book, queue) WHERE ended_at IS NULL;
CREATE INDEX events_by_call_key ON events (call_key) WHERE call_key IS NOT NULL;
CREATE UNIQUE INDEX events_by_id ON events (id);
CREATE INDEX events_by_parent_key ON events (parent_key) WHERE parent_key IS NOT NULL;
CREATE INDEX events_by_span_key ON events (span_key) WHERE span_key IS NOT NULL;
CREATE INDEX events_by_time ON events (book, at, sequence);
CREATE INDEX events_by_trace ON events (book, trace_id, at, sequence);
CREATE INDEX journal_by_time ON journal (book, at, sequence);
CREATE INDEX journal_of_policies ON journal (book, operation, at, sequence) WHERE operation = 'set_policy' OR operation = 'delete_policy';
CREATE UNIQUE INDEX keys_by_secret ON keys (secret_hash);
CREATE INDEX loans_by_time ON loans (book, created_at);
CREATE INDEX loans_by_work ON loans (task_fingerprint) WHERE task_fingerprint IS NOT NULL;
CREATE INDEX loans_due ON loans (book, stalls_at) WHERE stalls_at IS NOT NULL;
CREATE INDEX loans_silent ON loans (book, peer) WHERE silent;
CREATE INDEX outbox_by_due ON outbox (kind, due_at);
CREATE INDEX outbox_by_lane ON outbox (lane, sequence);
CREATE UNIQUE INDEX policies_by_name ON policies (book, org_id, name, kind);
CREATE INDEX postings_by_time ON postings (book, at);
CREATE INDEX adjustments_by_time ON postings (book, at) WHERE event_id IS NULL AND reservation_id IS NULL;
CREATE INDEX prices_by_book ON prices (book);
CREATE INDEX push_configs_by_task ON push_configs (task_id);
CREATE INDEX reconciliations_by_time ON reconciliations (book, created_at);
CREATE INDEX reservations_by_time ON reservations (book, created_at);
CREATE INDEX reservations_by_trace ON reservations (book, trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX reservations_open ON reservations (book, expires_at) WHERE ended_at IS NULL;
CREATE INDEX rollups_by_time ON rollups (book, at);
CREATE INDEX hourly_rollups_by_time ON hourly_rollups (book, at);
CREATE INDEX checkpoints_by_issuer ON statements (issuer, at) WHERE type = 'checkpoint';
CREATE INDEX statements_by_subject ON statements (subject, version);
CREATE INDEX tasks_by_owner ON tasks (owner, updated_at) WHERE result IS NOT NULL;
COMMIT;
